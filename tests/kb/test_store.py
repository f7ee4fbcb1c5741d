import json
import os
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.harvest_server import Response
from kbner.commands import harvest, kb, schedule
from kbner.errors import KbnerError
from kbner.kb import database
from kbner.kb.cleaning import tidy
from kbner.kb.database import FORMAT_VERSION
from kbner.kb.entry import Entry, Name
from kbner.kb.store import KnowledgeBase
from tests.kb.mock_registries import CHANNEL, fingerprint, names, tool

DOCS = Path(__file__).parents[2] / "docs"


def sql(statement, db="kb.db"):
    with closing(sqlite3.connect(db)) as connection, connection:
        return connection.execute(statement).fetchall()


def test_a_missing_file_is_not_created():
    with pytest.raises(KbnerError, match=r"no knowledge base at kb\.db.*kbner harvest"):
        KnowledgeBase("kb.db")
    assert list(Path().iterdir()) == []


@pytest.mark.parametrize("create", [False, True])
@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Path("kb.db").write_text("bwa\nstar\n"), "not a knowledge base"),
        (lambda: Path("kb.db").write_text("R"), "not a knowledge base"),
        (lambda: sql("CREATE TABLE entries (x)"), "another program's"),
        (lambda: KnowledgeBase("kb.db", create=True).close() or sql("PRAGMA user_version = 99"), "Upgrade kbner"),
        (lambda: KnowledgeBase("kb.db", create=True).close() or os.truncate("kb.db", 5000), "Restore the file"),
    ],
)
def test_a_wrong_file_gets_one_line_and_is_left_alone(make, message, create):
    make()
    content = Path("kb.db").read_bytes()
    with pytest.raises(KbnerError, match=message) as caught:
        KnowledgeBase("kb.db", create=create)
    assert "\n" not in str(caught.value)
    assert (Path("kb.db").read_bytes(), os.listdir()) == (content, ["kb.db"])  # noqa: PTH208


def test_reading_writes_nothing_and_needs_no_permission_to(harvested, tmp_path):
    folder = tmp_path / "shared #1?"
    folder.mkdir()
    path = Path("kb.db").rename(folder / "100% kb.db")
    content = path.read_bytes()
    path.chmod(0o444)
    folder.chmod(0o555)
    with KnowledgeBase(path) as base:
        assert base.search("limma") and base.stats().names == len(base.names())
        assert (list(folder.iterdir()), path.read_bytes()) == ([path], content)
    folder.chmod(0o755)


def test_readers_see_the_last_commit_during_a_large_write(harvested):
    before = names()
    with KnowledgeBase("kb.db") as writer, writer.database.writing() as connection:
        connection.execute("UPDATE names SET text = hex(zeroblob(200000))")
        assert names() == before
        connection.execute("ROLLBACK")


def test_a_reader_that_never_lets_go_fails_the_harvest_cleanly(harvested, monkeypatch):
    monkeypatch.setattr(database, "COMMIT_WAIT_SECONDS", 0.01)
    with closing(sqlite3.connect("kb.db")) as reader:
        unfinished = reader.execute("SELECT * FROM names")
        assert "Close the other program" in harvested.harvest("bioweb")["bioweb"].error
        assert unfinished.fetchall()
    assert harvested.harvest("bioweb")["bioweb"].status == "ok"


TEXT = st.text(st.characters(exclude_categories=()), max_size=6)
ENTRIES = st.builds(
    Entry,
    source=st.just("imported"),
    id=st.sampled_from("abcd"),
    names=st.lists(st.builds(Name, TEXT, st.sampled_from(["name", "alias", "binary"])), max_size=3).map(
        lambda more: (*more, Name("x"))
    ),
    kinds=st.lists(TEXT, max_size=2).map(tuple),
    description=TEXT,
    cross_references=st.lists(st.tuples(TEXT, TEXT), max_size=2).map(tuple),
)


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(st.lists(st.lists(ENTRIES, unique_by=lambda entry: entry.id), min_size=1, max_size=4))
def test_any_history_ends_like_its_last_state_alone(tmp_path_factory, states):
    folder = tmp_path_factory.mktemp("history")
    with KnowledgeBase(folder / "a.db", create=True) as lived, KnowledgeBase(folder / "b.db", create=True) as fresh:
        for state in states:
            lived.import_entries(state, sync=True)
        fresh.import_entries(states[-1])
        assert list(lived.entries()) == list(fresh.entries()) == sorted(map(tidy, states[-1]), key=lambda e: e.id)
        assert lived.fingerprint() == fresh.fingerprint()
    assert sql("PRAGMA foreign_key_check", folder / "a.db") == []
    sql("INSERT INTO entries_fts (entries_fts, rank) VALUES ('integrity-check', 1)", folder / "a.db")


def test_changes_show_what_came_went_and_was_renamed(harvested, cli):
    sql("UPDATE runs SET finished_at = '2020-01-01T00:00:00.000Z'")
    limma, star, _, *rest = harvested.tools
    harvested.set_tools([limma | {"description": "New."}, star | {"name": "STAR aligner"}, tool("Weave"), *rest])
    harvested.publish("umitools", ["umitools", "umi-count"], version="2", home="https://example.org/another-lab")
    harvested.harvest(full=True)
    changes = json.loads(cli("kb", "changes", "--since=1d", "--json").stdout)
    assert [(change["change"], change["name"], change["detail"]) for change in changes] == [
        ("updated", "limma", "description"),
        ("renamed", "STAR aligner", "STAR"),
        ("added", "Weave", ""),
        ("retired", "UMI-tools", ""),
        ("name added", "umitools", "umi-count"),
    ]
    assert "STAR aligner [star], formerly STAR" in cli("kb", "changes").stdout
    assert cli("kb", "changes", "--since=2019-12-31", "--source=bioweb").stdout.count("added") == 2
    assert cli("kb", "changes", "--since=last tuesday").exit_code == 2
    assert cli("kb", "changes", "--source=biotool").exit_code == 2


def test_stats_show_age_and_error_and_can_fail_for_monitoring(harvested, cli):
    Path("mine.txt").write_text("Loom\n")
    cli("kb", "import", "mine.txt")
    assert cli("kb", "stats", "--max-age=1h").exit_code == 0
    sql("UPDATE runs SET finished_at = strftime('%Y-%m-%dT%H:%M:%fZ', 'now', '-3 days')")
    harvested.fail(CHANNEL, Response(b"", 503))
    harvested.harvest()
    result = cli("kb", "stats", "--max-age=2d")
    assert result.exit_code == 1 and "within 2d: bioconda. Run" in result.stderr
    assert re.search(r"bioconda +failed +3 days +4 ", result.stdout) and "HTTP 503" in result.stdout
    assert "HTTP 503" in cli("kb", "runs").stdout
    summary = json.loads(cli("kb", "stats", "--json").stdout)
    assert (summary["fingerprint"], summary["names"]) == (fingerprint(), len(names()))
    harvested.mend()
    harvested.harvest()
    assert "503" not in cli("kb", "stats").stdout


def test_the_views_read_well_in_plain_sqlite(harvested):
    assert sql("SELECT source, binaries FROM live_entries WHERE source_id = 'star' AND binaries NOT NULL") == [
        ("bioconda", "STAR, STARlong")
    ]
    ((members,),) = sql("SELECT entries FROM tools WHERE name = 'STAR'")
    assert sorted(members.split(", ")) == ["bioconda:star", "biocontainers:star", "biotools:star"]
    assert sql("SELECT count(*) FROM _sqlite_migrations") == [(FORMAT_VERSION,)]


def test_every_table_column_and_option_is_documented():
    KnowledgeBase("kb.db", create=True).close()
    schema = (DOCS / "schema.md").read_text()
    for name, kind in sql("SELECT name, type FROM sqlite_master WHERE type IN ('table', 'view')"):
        if not name.startswith(("_", "entries_fts_")):
            row = next(line for line in schema.splitlines() if line.startswith(f"| `{name}`"))
            columns = sql(f"SELECT name FROM pragma_table_info('{name}')") if kind == "table" else []
            assert [column for (column,) in columns if f"`{column}`" not in row] == []
    manual = "".join((DOCS / f"{page}.md").read_text() for page in ("knowledge-base", "importing", "scheduling"))
    for command in (harvest.command, schedule.command, *kb.command.commands.values()):
        assert re.search(rf"kbner (kb )?{command.name}", manual)
        assert [
            flag for option in command.params for flag in option.opts if flag[0] == "-" and flag not in manual
        ] == []
