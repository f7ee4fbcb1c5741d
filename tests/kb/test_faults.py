"""Harvests that are killed, starved of disk or lied to at random, while the registries keep changing."""

import json
import os
import random
import signal
import sqlite3
import subprocess
import sys
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest

from benchmarks.harvest_server import WEB_PAGE, Response, as_json
from kbner.kb.store import KnowledgeBase
from tests.kb.mock_registries import PACKAGES, cut_short, entries, fingerprint, names, numbered_tools, tool

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork and SIGKILL")

ROUNDS = 200


def shrunken(response):
    try:
        document = json.loads(response.body)
    except ValueError:
        return cut_short(response)
    if isinstance(document, list):
        return as_json(document[:1])
    kept = {
        k: v[:1] if isinstance(v, list) else dict(list(v.items())[:1]) if isinstance(v, dict) else v
        for k, v in document.items()
    }
    return as_json(kept)


BAD_REPLIES = {
    "5xx": lambda response: Response(b"", 502),
    "404": lambda response: Response(b"", 404),
    "429": lambda response: Response(b"", 429, {"Retry-After": "86400"}),
    "cut": lambda response: cut_short(response if response.body else Response(b"{}")),
    "html": lambda response: Response(WEB_PAGE),
    "empty": lambda response: as_json([]),
    "shape": lambda response: as_json({"data": {"items": [1]}}),
    "shrunken": shrunken,
}


@pytest.fixture
def victims():
    """Run harvests in processes of their own, forked from one that has the imports done."""
    script = Path(__file__).with_name("victim.py")
    with subprocess.Popen([sys.executable, script], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as parent:

        def run(arguments, *, meanwhile=lambda pid: None, **fault):
            print(json.dumps({"arguments": arguments, **fault}), file=parent.stdin, flush=True)
            meanwhile(int(parent.stdout.readline()))
            print(file=parent.stdin, flush=True)
            return int(parent.stdout.readline())

        yield run
        parent.stdin.close()


def evolve(registries, step):
    """Add to every source and edit one record, so that each harvest has something to lose."""
    edited = registries.tools[step % 50] | {
        "description": f"Edit {step}",
        "lastUpdate": tool("x", day=999 + step)["lastUpdate"],
    }
    others = [record for record in registries.tools if record["biotoolsID"] != edited["biotoolsID"]]
    registries.set_tools([*others, edited, tool(f"new{step}", day=999 + step)])
    package = f"package{step % 6}"
    registries.publish(
        package, [f"command{n}" for n in range(step + 1)[step % 6 :: 6]], version=str(step), old=step % 3 == 0
    )
    registries.containers(
        *({"id": id} for id in ("star", "umitools", "abacus", *(f"image{n}" for n in range(step // 8))))
    )
    registries.put_json(PACKAGES, [{"name": f"module{n}", "programs": [f"prog@run{n}"]} for n in range(4 + step // 8)])


def by_source(db, fields=lambda entry: entry):
    grouped = {}
    for (source, id), entry in entries(db=db).items():
        grouped.setdefault(source, {})[id] = fields(entry)
    return grouped


def test_no_name_is_lost_and_the_next_run_converges(registries, victims):
    rng = random.Random(7)
    registries.fill().set_tools(numbered_tools(60))
    registries.honours_per_page = False
    evolve(registries, 0)
    registries.harvest()
    outcomes = Counter()
    for step in range(1, 10 * ROUNDS):
        if outcomes.total() == ROUNDS:
            break
        names_before, before = set(names()), by_source("kb.db")
        evolve(registries, step)
        arguments = ["harvest", "--retries=0", *registries.url_options(), *rng.choice([[], ["--full"]])]
        kind = rng.choice(
            [*BAD_REPLIES, "kill in SQL", "kill in SQL", "kill in SQL", "kill by clock", "kill by clock", "disk"]
        )
        if kind in BAD_REPLIES:
            countdown = iter(range(rng.randrange(12), -99, -1))
            registries.intercept = lambda r, n=countdown, k=kind: (
                None if next(n) else BAD_REPLIES[k](registries.respond(r))
            )
            code = victims(arguments)
            registries.mend()
        elif kind == "kill in SQL":
            code = victims(arguments, kill_at_write=rng.randrange(70))
        elif kind == "kill by clock":
            delay = rng.uniform(0, 0.08)
            code = victims(arguments, meanwhile=lambda pid, d=delay: time.sleep(d) or os.kill(pid, signal.SIGKILL))
        else:
            code = victims(arguments, file_size_limit=rng.randrange(Path("kb.db").stat().st_size))
        assert code in (0, 1, -signal.SIGKILL) and "Traceback" not in Path("victim.log").read_text()
        if code:
            outcomes[kind] += 1

        assert names_before <= set(names()), (step, kind)
        with closing(sqlite3.connect("kb.db")) as connection:
            assert connection.execute("PRAGMA quick_check").fetchall() == [("ok",)]
        after = by_source("kb.db")
        with KnowledgeBase("kb.db") as kb:
            partial = {source.source for source in kb.stats().sources if source.last_status == "partial"}

        assert {run.status for run in registries.harvest().values()} == {"ok"}, (step, kind)
        Path("clean.db").unlink(missing_ok=True)
        registries.harvest(db="clean.db")
        clean = by_source("clean.db")
        assert by_source("kb.db") == clean and fingerprint() == fingerprint("clean.db"), (step, kind)
        for source in clean.keys() - partial:
            assert after[source] in (before[source], clean[source]), (step, kind, source)
    assert outcomes.total() == ROUNDS and len(outcomes) == len(BAD_REPLIES) + 3


def test_a_kill_while_the_file_is_first_made_is_recovered_from(registries, victims):
    registries.fill()
    for write in (0, 1, 5, 12):
        db = f"kb{write}.db"
        assert victims(["harvest", f"--db={db}", *registries.url_options()], kill_at_write=write) == -signal.SIGKILL
        assert {run.status for run in registries.harvest(db=db).values()} == {"ok"}
        assert fingerprint(db) == fingerprint("kb0.db")


def test_a_full_disk_names_the_source_and_the_cause(harvested, victims):
    before = fingerprint()
    harvested.set_tools(harvested.tools + numbered_tools(2000)[230:])
    code = victims(["harvest", "biotools", *harvested.url_options()], file_size_limit=Path("kb.db").stat().st_size)
    assert code == 1 and fingerprint() == before
    assert "biotools failed and is left as it was: kb.db: disk I/O error" in Path("victim.log").read_text()


def test_archives_read_before_a_kill_are_not_read_again(registries, victims):
    paths = {registries.publish(f"package{n}", [f"command{n}"]) for n in range(40)}
    assert victims(["harvest", "bioconda", *registries.url_options()], kill_at_write=70, save_every=0) != 0
    registries.requests.clear()
    assert registries.harvest("bioconda")["bioconda"].added == 40
    assert 0 < len(paths & {request.path for request in registries.requests}) < 40
    with KnowledgeBase("kb.db") as kb:
        assert [run.status for run in kb.runs()] == ["interrupted", "ok"]
        assert kb.stats().binaries == 40
