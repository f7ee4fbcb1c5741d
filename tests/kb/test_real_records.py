from benchmarks.replay import replay
from kbner.kb.harvest import HarvestOptions, harvest
from kbner.kb.store import KnowledgeBase


def test_the_real_records_give_a_whole_knowledge_base(real_data, _loopback_only):
    with replay(real_data) as urls:
        runs = harvest("kb.db", options=HarvestOptions(urls=urls, binaries=False))
    assert {run.status for run in runs} == {"ok"}
    with KnowledgeBase("kb.db") as kb:
        assert len(kb.names()) >= 35_000
        assert {entry.source for entry in kb.search("limma")[0].entries} >= {"biotools", "bioconda"}
        first, second = ({entry.id for entry in hit.entries} for hit in kb.search("umi_tools")[:2])
        assert "umi_tools" in first - second and "umitools" in second - first
