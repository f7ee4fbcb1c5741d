import json
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from pathlib import Path

import pytest

from benchmarks.harvest_server import SHPC, WEB_PAGE, Response, as_json
from kbner.errors import KbnerError
from kbner.kb.entry import Entry, Name
from kbner.kb.sources.base import Listing, Source
from kbner.kb.store import KnowledgeBase
from tests.kb.mock_registries import (
    CHANNEL,
    INDEX,
    PACKAGES,
    TOOLS,
    binaries,
    cut_short,
    entries,
    fingerprint,
    names,
    numbered_tools,
    tool,
)

LISTINGS = {"biotools": TOOLS, "bioconda": CHANNEL, "biocontainers": INDEX, "bioweb": PACKAGES}
EMPTY = {"biotools": {"count": 0, "next": None, "list": []}, "bioconda": {"packages": {}}}


def test_one_name_has_both_sources(harvested):
    assert [name for name in names() if "limma" in name] == ["limma"]
    with KnowledgeBase("kb.db") as kb:
        (hit,) = kb.search("limma")
    assert [(entry.source, entry.id) for entry in hit.entries] == [
        ("biotools", "limma"),
        ("bioconda", "bioconductor-limma"),
    ]


def test_a_reference_to_a_missing_id_is_stored_and_counted(harvested):
    with KnowledgeBase("kb.db") as kb:
        assert kb.stats().dangling_references == 0
        harvested.publish("orphan", identifiers=["biotools:nowhere", "usegalaxy-eu:orphan"])
        harvested.harvest()
        assert kb.stats().dangling_references == 1
    assert ("biotools", "nowhere") in entries("bioconda")["orphan"].cross_references


@pytest.mark.parametrize("source", LISTINGS)
@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (Response(b"", 503), "HTTP 503"),
        (Response(b"", 404), "HTTP 404"),
        (Response(b"", 429, {"Retry-After": "0"}), "HTTP 429"),
        (Response(WEB_PAGE), "HTML page"),
        (cut_short, "cut"),
        (as_json({"results": 7}), "changed shape"),
        (None, "empty"),
    ],
)
def test_a_fault_is_retried_then_named_and_loses_nothing(harvested, source, fault, cause):
    before = fingerprint()
    harvested.fail(LISTINGS[source], fault or as_json(EMPTY.get(source, [])))
    run = harvested.harvest(source, full=True)[source]
    assert run.status == "failed"
    assert cause in run.error
    assert [request.path for request in harvested.requests].count(LISTINGS[source]) == 2
    assert fingerprint() == before


def test_one_source_failing_does_not_stop_the_others(registries, cli):
    registries.fill().fail(TOOLS, Response(b"", 500), page=3)
    result = cli("harvest", "--retries=0", "--json", *registries.url_options())
    assert result.exit_code == 1
    assert [run["status"] for run in json.loads(result.stdout)["runs"]] == ["failed", "ok", "ok", "ok"]
    assert "biotools failed" in result.stderr and "(page 3): HTTP 500" in result.stderr
    assert "\x1b" not in result.stderr and "\r" not in result.stderr
    assert entries("biotools") == {}
    assert "drawtree" in names()


def test_a_shrunken_listing_needs_consent(harvested):
    harvested.set_tools(harvested.tools[:150])
    run = harvested.harvest("biotools")["biotools"]
    assert run.status == "failed" and "83 of 233" in run.error and "--accept-removals" in run.error
    assert len(entries("biotools")) == 233
    assert harvested.harvest("biotools", accept_removals=True)["biotools"].retired == 83


def test_a_refused_listing_is_not_taken_as_unchanged_next_time(harvested):
    harvested.put_json(CHANNEL, {"packages": {"star": {}}})
    assert [harvested.harvest("bioconda")["bioconda"].status for _ in range(2)] == ["failed", "failed"]


def test_a_renamed_field_is_a_changed_shape(harvested):
    harvested.set_tools([{**record, "description": None} for record in harvested.tools])
    assert "would lose their description" in harvested.harvest("biotools", full=True)["biotools"].error
    harvested.set_tools([{**record, "name": None} for record in harvested.tools])
    assert "have no id or name" in harvested.harvest("biotools", full=True)["biotools"].error


def test_one_unreadable_record_is_reported_and_keeps_its_entry(harvested, cli):
    harvested.set_tools([{**harvested.tools[0], "name": ["limma"]}, *harvested.tools[1:]])
    result = cli("harvest", "biotools", "--full", *harvested.url_options())
    assert result.exit_code == 0
    assert "left out 1 records with no usable id or name: limma" in result.stderr
    assert entries("biotools")["limma"].name == "limma"


def test_a_refresh_takes_under_a_twentieth_of_the_requests(registries):
    registries.fill().set_tools(numbered_tools(3000))
    for number in range(250):
        registries.publish(f"package{number}", [f"command{number}"])
    full = sum(run.requests for run in registries.harvest().values())
    registries.set_tools([*registries.tools, tool("newcomer", day=4000)])
    registries.publish("star", ["STAR", "STARsolo"], version="2.0")
    registries.requests.clear()
    refresh = sum(run.requests for run in registries.harvest().values())
    assert refresh == len(registries.requests) < full / 20
    registries.harvest(db="clean.db")
    assert entries() == entries(db="clean.db")
    assert fingerprint() == fingerprint("clean.db")


def test_removals_are_retired_by_the_weekly_full_listing_and_can_come_back(harvested):
    everything, before = harvested.tools, fingerprint()
    harvested.set_tools(everything[1:])
    assert harvested.harvest("biotools")["biotools"].retired == 0
    with closing(sqlite3.connect("kb.db")) as connection, connection:
        connection.execute("UPDATE runs SET started_at = strftime('%Y-%m-%dT%H:%M:%fZ', 'now', '-8 days')")
    assert harvested.harvest("biotools")["biotools"].retired == 1
    with closing(sqlite3.connect("kb.db")) as connection:
        assert connection.execute("SELECT name FROM entries WHERE retired_run").fetchall() == [("limma",)]
    assert fingerprint() != before
    harvested.set_tools(everything)
    assert harvested.harvest("biotools")["biotools"].added == 1
    assert fingerprint() == before


def test_the_fingerprint_ignores_the_order_of_harvests(harvested):
    harvested.set_tools(harvested.tools[::-1])
    harvested.harvest("bioweb", "biocontainers", "bioconda", db="other.db", binaries=False)
    harvested.harvest("bioconda", "biotools", "biocontainers", db="other.db")
    assert fingerprint("other.db") == fingerprint()


def test_no_binaries_skips_their_requests_and_keeps_those_known(harvested):
    before = fingerprint()
    harvested.harvest(full=True, binaries=False)
    assert {request.path for request in harvested.requests} == set(LISTINGS.values())
    assert fingerprint() == before


def test_failing_binaries_keep_the_old_ones_and_do_not_hold_back_new_names(harvested, cli):
    harvested.containers({"id": "star"}, {"id": "umitools"}, {"id": "abacus"}, {"id": "newcomer"})
    harvested.fail(SHPC, Response(b"", 502))
    result = cli("harvest", "biocontainers", "--retries=0", *harvested.url_options())
    assert result.exit_code == 1 and "partial" in result.stdout and "HTTP 502" in result.stderr
    assert "newcomer" in names()
    assert binaries("biocontainers") == {"abacus": ["bead", "rod"], "umitools": ["umitools", "umitools-count"]}


def test_an_overlapping_run_is_turned_away_while_readers_go_on(harvested):
    inside, carry_on = threading.Event(), threading.Event()
    harvested.intercept = lambda request: inside.set() or (carry_on.wait(10) and None)
    first = threading.Thread(target=harvested.harvest)
    first.start()
    try:
        assert inside.wait(10)
        with pytest.raises(KbnerError, match="already running"):
            harvested.harvest()
        assert "STARlong" in names()
    finally:
        carry_on.set()
    assert harvested.harvest(wait=10)["biotools"].status == "ok"
    first.join()


def test_a_fault_in_a_sources_own_code_is_a_failed_run(harvested):
    runs = harvested.harvest(Source("broken", {}, lambda visit: {}["oops"]), "bioweb")
    assert (runs["broken"].error, runs["bioweb"].status) == ("KeyError: 'oops'", "ok")


def test_ctrl_c_is_recorded_and_saves_nothing(registries):
    def interrupted():
        yield Entry("mine", "a", (Name("a"),))
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        registries.harvest(Source("mine", {}, lambda visit: Listing(interrupted())))
    with KnowledgeBase("kb.db") as kb:
        assert ([run.status for run in kb.runs()], kb.names()) == (["interrupted"], [])


def test_a_password_in_an_address_is_neither_printed_nor_stored(registries, cli):
    url = registries.fill().urls["bioconda"].replace("//", "//me:hunter2@")
    registries.fail("/bioconda/linux-64/star-1.0-0.conda", Response(b"", 500))
    result = cli("harvest", "bioconda", "--retries=0", f"--url=bioconda={url}")
    assert "***@127.0.0.1" in result.stderr
    assert "hunter2" not in result.output and b"hunter2" not in Path("kb.db").read_bytes()


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("biotool", "Choose from biotools"),
        ("--url=biotool=http://127.0.0.1", "no key called 'biotool'"),
        ("--url=biotools=127.0.0.1", "starts with http"),
        ("--url=http://127.0.0.1", "SOURCE=BASE"),
        ("--set=classes=Q1", "wikidata.classes"),
    ],
)
def test_a_wrong_call_makes_nothing(registries, cli, argument, message):
    result = cli("harvest", *registries.url_options(), argument)
    assert (result.exit_code, list(Path().iterdir())) == (2, [])
    assert message in result.stderr


def test_the_commands_load_no_heavy_library_until_they_run():
    code = (
        "import sys, kbner.commands.harvest, kbner.commands.kb, kbner.commands.schedule;"
        "print({'requests', 'sqlite_utils', 'rattler', 'torch'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
