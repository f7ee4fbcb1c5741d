import json
from pathlib import Path

import pytest

from benchmarks.harvest_server import as_json
from kbner.kb.entry import Entry, Name
from kbner.kb.sources import biotools
from tests.kb.mock_registries import TOOLS, entries, numbered_tools, tool


def harvest(registries, **options):
    return registries.harvest("biotools", **options)["biotools"]


def test_a_record_becomes_an_entry_without_its_credits(registries):
    record = tool(
        "ReadWeave",
        description="Weaves\r\nreads.",
        homepage="https://example.org/weave",
        toolType=["Workflow", "Database portal", "Hologram"],
        publication=[{"doi": "10.1000/ABC", "metadata": None}, {"doi": None, "pmid": "1"}],
        otherID=[{"type": "rrid", "value": "RRID:SCR_1"}],
        download=[{"url": "https://bioconda.github.io/recipes/read-weave/README.html"}],
        credit=[{"email": "someone@example.org"}],
    )
    bare = {key: value for key, value in tool("bare").items() if value}
    registries.set_tools([record, bare])
    harvest(registries)
    assert entries("biotools")["readweave"] == Entry(
        "biotools",
        "readweave",
        (Name("ReadWeave"),),
        ("database", "other", "workflow"),
        "Weaves reads.",
        "https://example.org/weave",
        "https://bio.tools/readweave",
        ("10.1000/abc",),
        (("bioconda", "read-weave"), ("rrid", "RRID:SCR_1")),
    )
    assert entries("biotools")["bare"].kinds == ()
    assert b"someone@" not in Path("kb.db").read_bytes()


@pytest.mark.parametrize(
    ("title", "id", "expected"),
    [
        ("Atlas of woven reads (AWR)", "atlas", ["Atlas of woven reads", "AWR"]),
        ("AWR (Atlas of Woven Reads)", "awr", ["AWR", "Atlas of Woven Reads"]),
        ("Weave (EBI)", "weave_ebi", ["Weave"]),
        ("Weave - a resource for research", "weave", ["Weave"]),
        ("RW: Read Weaver", "rw", ["RW", "Read Weaver"]),
        ("Tutorial: first steps", "steps", ["Tutorial: first steps"]),
        ("Weave 2.0", "weave", ["Weave 2.0", "Weave"]),
        ("Bio::Weave", "bio", ["Bio::Weave"]),
        ("(RW)2", "rw2", ["(RW)2"]),
    ],
)
def test_titles_give_the_names_that_papers_use(title, id, expected):
    assert [name.text for name in biotools.names_in_title(title, id)] == expected


@pytest.mark.parametrize(("honours_per_page", "requests"), [(True, 3), (False, 5)])
def test_pages_are_counted_here_whatever_their_size(registries, honours_per_page, requests):
    registries.honours_per_page = honours_per_page
    registries.set_tools(numbered_tools(250))
    run = harvest(registries)
    assert (run.added, run.requests) == (250, requests)


def test_an_id_listed_twice_is_one_row_and_refreshes_stay_cheap(registries):
    registries.set_tools([*numbered_tools(250), tool("TOOL7", "tool7", day=240)])
    assert harvest(registries).added == 250
    assert harvest(registries).requests == 1


def test_a_record_pushed_out_by_a_repeat_is_found_from_the_other_end(registries):
    registries.set_tools(numbered_tools(250))

    def repeat(response):
        page = json.loads(response.body)
        return as_json(page | {"list": [registries.tools[99], *page["list"][1:]]})

    registries.fail(TOOLS, repeat, page=2, times=1)
    assert harvest(registries).added == 250


def test_fewer_records_than_the_count_is_a_failure(registries):
    registries.set_tools(numbered_tools(120))
    registries.fail(TOOLS, lambda response: as_json(json.loads(response.body) | {"count": 125}))
    assert harvest(registries).error == "the server counts 125 tools but lists only 120"
    assert entries() == {}


def test_a_registry_deeper_than_its_index_is_read_from_both_ends(registries, monkeypatch):
    monkeypatch.setattr(biotools, "SEARCH_DEPTH", 300)
    registries.set_tools(numbered_tools(450))
    assert harvest(registries).added == 450
    assert max(int(request.query["page"]) for request in registries.requests) == 3


@pytest.mark.parametrize(("name", "cause"), [("same", "page 2 repeats"), ("new{}", "limit of 20 pages")])
def test_endless_paging_stops(registries, name, cause):
    registries.intercept = lambda r: as_json({"count": 99, "next": "?", "list": [tool(name.format(r.query["page"]))]})
    assert cause in harvest(registries, limits={"pages": 20}).error


def test_a_refresh_reads_as_far_back_as_the_edits_go(registries):
    registries.set_tools(numbered_tools(900))
    harvest(registries)
    edited = [record | {"name": "Edited", "lastUpdate": "2020-01-01T00:00:00.123456Z"} for record in registries.tools]
    registries.set_tools(edited[:150] + registries.tools[150:])
    run = harvest(registries)
    assert (run.updated, run.requests, run.complete) == (150, 2, False)


def test_a_date_in_the_future_does_not_hide_later_edits(registries):
    registries.set_tools([*numbered_tools(300), tool("early", lastUpdate="2999-01-01T00:00:00Z")])
    harvest(registries)
    edited = [record | {"name": "Edited", "lastUpdate": "2900-01-01T00:00:00Z"} for record in registries.tools]
    registries.set_tools(edited[:150] + registries.tools[150:])
    assert harvest(registries).updated == 150


def test_a_backdated_addition_is_noticed_by_the_count(registries):
    registries.set_tools(numbered_tools(300))
    harvest(registries)
    registries.set_tools([tool("backdated", day=0), *registries.tools])
    assert harvest(registries).added == 1


def test_a_short_page_in_a_refresh_hides_no_edit(registries):
    registries.set_tools(numbered_tools(300))
    harvest(registries)
    edited = [record | {"name": "Edited", "lastUpdate": "2020-01-01T00:00:00Z"} for record in registries.tools[:5]]
    registries.set_tools(edited + registries.tools[5:])
    registries.fail(TOOLS, as_json({"count": 300, "next": "?page=2", "list": edited[:1]}), times=1)
    assert harvest(registries).updated == 5
