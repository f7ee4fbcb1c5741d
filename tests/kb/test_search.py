import json
import random

import pytest
from rapidfuzz.distance import OSA

from kbner.kb.cleaning import loose_key
from kbner.kb.entry import Entry, Name
from kbner.kb.grouping import group_entries, homepage_key
from kbner.kb.search import allowed_edits
from kbner.kb.store import KnowledgeBase

SITE, DOI = {"homepage": "https://example.org/a"}, {"dois": ("10.1000/a",)}


def entry(place, name=None, cites="", **fields):
    source, id = place.split(":")
    references = tuple(tuple(cited.split(":")) for cited in cites.split())
    return Entry(source, id, (Name(name or id),), cross_references=references, **fields)


def groups(*entries):
    members = {}
    for number, tool in group_entries(dict(enumerate(entries))).items():
        members.setdefault(tool, []).append(f"{entries[number].source}:{entries[number].id}")
    return sorted(" ".join(sorted(group)) for group in members.values() if len(group) > 1)


@pytest.mark.parametrize(
    ("entries", "expected"),
    [
        ([entry("a:weave"), entry("b:weave")], []),
        ([entry("a:weave", **SITE), entry("b:Wea_ve", **SITE)], ["a:weave b:Wea_ve"]),
        ([entry("a:weave", **DOI), entry("b:weave", **DOI)], ["a:weave b:weave"]),
        ([entry("a:weave"), entry("b:loom", cites="a:weave")], ["a:weave b:loom"]),
        ([entry("a:weave", **SITE, **DOI), entry("b:loom", **SITE, **DOI)], ["a:weave b:loom"]),
        ([entry("a:weave", **SITE), entry("b:weave2", **SITE)], []),
        ([entry("a:umi_tools", **SITE), entry("a:umitools", **SITE)], []),
        ([entry("a:suite"), entry("b:one", cites="a:suite"), entry("b:two", cites="a:suite")], []),
        ([entry("a:one"), entry("a:two"), entry("b:bundle", cites="a:one a:two")], []),
        ([entry("a:w"), entry("b:w2", cites="a:w"), entry("b:w", cites="a:w")], ["a:w b:w"]),
        (
            [entry("a:umi-tools", **SITE), entry("b:umi_tools", **SITE), entry("b:umitools", cites="a:umi-tools")],
            ["a:umi-tools b:umi_tools"],
        ),
    ],
)
def test_what_is_one_tool_whatever_the_order(entries, expected):
    assert groups(*entries) == groups(*entries[::-1]) == expected


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("http://www.example.org/Weave/index.html", "https://example.org/weave/"),
        ("https://github.com/lab/weave.git", "https://lab.github.io/weave/"),
        ("http://bioconductor.org/packages/release/bioc/html/Weave.html", "https://bioconductor.org/packages/weave/"),
    ],
)
def test_spellings_of_one_homepage(first, second):
    assert homepage_key(first) == homepage_key(second) != homepage_key(first.lower().replace("weave", "loom"))


@pytest.fixture
def search(harvested):
    with KnowledgeBase("kb.db") as kb:
        yield lambda query: [(hit.name, hit.match) for hit in kb.search(query)]


def test_like_names_stay_apart_and_the_exact_one_wins(search):
    assert search("umi_tools") == [("UMI-tools", "exact"), ("umitools", "loose")]
    assert search("umitools") == [("umitools", "exact"), ("UMI-tools", "loose")]
    assert sorted(search("umi tools")) == [("UMI-tools", "loose"), ("umitools", "loose")]


def test_binaries_package_names_typos_and_descriptions(search):
    assert search("starlong") == [("STAR", "exact")]
    assert search("bioconductor-limma") == [("limma", "exact")]
    assert search("lmima") == [("limma", "near")]
    assert search("aligning splice") == [("STAR", "text")]


def test_a_shared_binary_leads_to_the_tool_that_it_is_named_for():
    with KnowledgeBase("kb.db", create=True) as kb:
        kb.import_entries(Entry("", id, (Name(id), Name("makeweavedb", "binary"))) for id in ("Bundle", "Weave"))
        assert [hit.name for hit in kb.search("makeweavedb")] == ["Weave", "Bundle"]


@pytest.mark.parametrize("query", ['"', "zz OR star", "NEAR(a b)", "name:star", "*", "%", "'; --", "", "\0", "\udcff"])
def test_a_query_is_only_ever_text(search, query):
    assert search(query) == []


def test_near_matches_agree_with_comparing_every_name():
    rng = random.Random(0)
    words = sorted({"".join(rng.choices("ab-", k=rng.randint(2, 11))) + "c" for _ in range(400)})
    with KnowledgeBase("kb.db", create=True) as kb:
        kb.import_entries(entry(f"x:{word}") for word in words)
        for query in rng.sample(words, 30):
            key = loose_key(query)
            hits = [hit for hit in kb.search(query, limit=1000) if hit.match != "text"]
            distances = [OSA.distance(key, loose_key(hit.name)) for hit in hits]
            assert {hit.name for hit in hits} == {
                w for w in words if OSA.distance(key, loose_key(w)) <= allowed_edits(key)
            }
            assert distances == sorted(distances) and hits[0].name == query


def test_the_command_shows_sources_binaries_and_links(harvested, cli):
    shown = cli("kb", "search", "star").stdout
    assert all(part in shown for part in ("exact match", "STAR, STARlong", "https://bio.tools/star", "10.1000/star"))
    (hit,) = json.loads(cli("kb", "search", "star", "--json", "--limit=1").stdout)
    assert [record["source"] for record in hit["entries"]] == ["biotools", "bioconda", "biocontainers"]
    assert "Nothing" in cli("kb", "search", "zzzz").stderr
