import gzip
import re
from pathlib import Path

import pytest

from benchmarks.harvest_server import DOCKERFILES, SHPC, WEB_PAGE, Response, as_json, tar
from kbner.kb.entry import Name
from kbner.kb.sources.images import own_executables
from tests.kb.mock_registries import PACKAGES, binaries, entries, names

BASE = ["openssl", "python3", "bzip2", ".hidden"]
SEARCH = ["seekn", "seekp", "makeindexdb"]


def test_images_keep_their_own_executables_and_not_their_dependencies():
    images = {f"filler{n}": [*BASE, f"filler{n}"] for n in range(200)}
    images |= {f"user{n}": [*BASE, *SEARCH, "orphan-dependency", f"user{n}"] for n in range(12)}
    images |= {
        "seek": [*BASE, *SEARCH],
        "weave": [*BASE, "weave", "spin.py", ".weave-post-link.sh"],
        "r-ssl": [*BASE, "pandoc"],
        "typeset": [*BASE, "typeset", *(f"tex{n}" for n in range(100))],
    }
    images |= {f"filler{n}": [*BASE, f"filler{n}", "orphan-dependency"] for n in range(6)}
    own = own_executables(images)
    assert own["seek"] == sorted(SEARCH)
    assert own["weave"] == ["spin.py", "weave"]
    assert (own["user3"], own["filler0"], own["r-ssl"], own["typeset"]) == (["user3"], ["filler0"], [], ["typeset"])


def test_biocontainers_entries_and_both_routes_to_binaries(harvested):
    assert entries("biocontainers")["star"].cross_references == (("bioconda", "star"), ("biotools", "star"))
    dockerfile = b'LABEL a="b" extra.binaries="/usr/bin/one,\\\n  /usr/bin/two" c="d"\n'
    harvested.files[DOCKERFILES] = gzip.compress(tar([("top/abacus/2/Dockerfile", dockerfile), ("top/README", b"")]))
    harvested.images({"umitools": ["umitools"], "mulled-v2-abc": ["umitools", "bundled"]})
    harvested.harvest("biocontainers")
    assert binaries("biocontainers") == {"abacus": ["one", "two"], "umitools": ["umitools"]}


@pytest.mark.parametrize(
    "fault", [Response(WEB_PAGE), Response(b"junk"), Response(gzip.compress(tar([]))), lambda r: Response(r.body[:-6])]
)
def test_a_bad_tarball_keeps_the_binaries(harvested, fault):
    before = binaries("biocontainers")
    harvested.fail(SHPC, fault)
    assert harvested.harvest("biocontainers", full=True)["biocontainers"].status == "partial"
    assert binaries("biocontainers") == before


def test_bioweb_merges_versions_finds_programs_anywhere_and_skips_databanks(registries):
    records = [
        {"name": "Weave", "_id": "pack@Weave@1", "x": {"deep": [{"_id": "prog@Weave@1@spin@sub"}]}},
        {"name": "Weave", "_id": "pack@Weave@2", "programs": ["prog@knot", "prog@Weave@loom"]},
        {"name": "Proteins", "_id": "bank@Proteins"},
    ]
    registries.put_json(PACKAGES, records)
    registries.harvest("bioweb")
    assert names() == ["Weave", "knot", "loom", "spin"]


def test_bioweb_is_walked_by_topic_when_the_plain_listing_is_empty(harvested):
    by_topic = {"topic_1": [{"name": "Knot"}], "topic_2": [{"name": "Knot"}, {"name": "Weave"}], None: []}
    harvested.put_json("/bioweb/api/packageTopics", [{"_id": "topic_1", "count": 1}, {"_id": "topic_2", "count": 2}])
    harvested.intercept = lambda r: as_json(by_topic[r.query.get("topicId")]) if r.path == PACKAGES else None
    assert harvested.harvest("bioweb")["bioweb"].status == "ok"
    assert list(entries("bioweb")) == ["Knot", "Phylo", "Weave"]


def test_wikidata_asks_class_by_class_and_refuses_a_truncated_reply(registries):
    def row(item, **values):
        values["item"] = f"http://www.wikidata.org/entity/{item}"
        return {variable: {"type": "literal", "value": value} for variable, value in values.items()}

    rows = [row("Q1", label="Weave", aliases="WV\nweaver", site="https://example.org"), row("Q2", defaultLabel="Knot")]
    registries.put_json("/sparql", {"results": {"bindings": rows}})
    options = {"urls": {"wikidata": registries.base}, "settings": {"wikidata.classes": "Q10, Q188860"}}
    assert registries.harvest("wikidata", **options)["wikidata"].added == 2
    assert [re.search(r"wd:(Q\d+)", request.query["query"])[1] for request in registries.requests] == ["Q10", "Q188860"]
    assert registries.requests[0].headers["Accept"] == "application/sparql-results+json"
    weave = entries("wikidata")["Q1"]
    assert (weave.names, weave.kinds) == ((Name("Weave"), Name("WV", "alias"), Name("weaver", "alias")), ("library",))

    registries.fail("/sparql", lambda response: Response(response.body[:-9] + b"TimeoutException"))
    assert "not whole JSON" in registries.harvest("wikidata", **options)["wikidata"].error
    options["settings"] = {"wikidata.classes": "Q1 . } DROP"}
    assert "must be item ids" in registries.harvest("wikidata", **options)["wikidata"].error


def test_the_marketplace_is_paged_and_checked_against_its_total(registries):
    tools = [{"persistentId": f"id{n}", "label": f"Reader {n}", "source": None} for n in range(230)]
    tools[0] |= {"source": {"label": "TAPoR"}, "sourceItemId": "12", "accessibleAt": ["https://example.org"]}
    hits = 230

    def page(request):
        number, size = int(request.query["page"]), int(request.query["perpage"])
        listed = {"hits": hits, "pages": 3, "tools": tools[(number - 1) * size : number * size]}
        return as_json(listed, 400 if size > 100 else 200)

    registries.intercept = page
    assert registries.harvest("sshomp", urls={"sshomp": registries.base})["sshomp"].added == 230
    first = entries("sshomp")["id0"]
    assert (first.cross_references, first.homepage) == ((("tapor", "12"),), "https://example.org")
    hits = 231
    assert "counts 231" in registries.harvest("sshomp", urls={"sshomp": registries.base})["sshomp"].error


def test_the_manuals_example_works_as_another_packages_entry_point(registries, cli, monkeypatch, tmp_path):
    manual = (Path(__file__).parents[2] / "docs/sources.md").read_text()
    Path("lab_tools.py").write_text(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1])
    Path("lab_tools-1.dist-info").mkdir()
    Path("lab_tools-1.dist-info/METADATA").write_text("Name: lab-tools\nVersion: 1\n")
    Path("lab_tools-1.dist-info/entry_points.txt").write_text("[kbner.sources]\nlab = lab_tools:source\nbad = no:no\n")
    monkeypatch.syspath_prepend(tmp_path)
    registries.put_json("/tools.json", {"tools": [{"id": "1", "title": "Weave", "about": None}]})
    for _ in range(2):
        assert cli("harvest", "lab", f"--url=lab={registries.base}").exit_code == 0
    assert names() == ["Weave"]
    assert "If-None-Match" in registries.requests[-1].headers
    assert "no:no does not load" in cli("harvest", "bad").stderr
