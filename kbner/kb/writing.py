"""Making one source's rows say what a set of entries says, and noting each difference."""

import hashlib
import json
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from sqlite3 import Connection

from kbner.kb.cleaning import loose_key
from kbner.kb.entry import Entry
from kbner.kb.grouping import group_entries
from kbner.kb.reading import read_live, read_source

_CHILD_TABLES = ("names", "kinds", "dois", "cross_references")
_DETAILS = ("kinds", "description", "homepage", "url", "dois", "cross_references")


@dataclass(frozen=True, slots=True)
class Tally:
    """How many entries came (or came back), changed and went."""

    added: int = 0
    updated: int = 0
    retired: int = 0


def save_source(connection: Connection, run_id: int, source: str, entries: Mapping[str, Entry]) -> Tally:
    """Make the tidy `entries`, by id, the live content of `source`. Call it inside a transaction."""
    live = {entry.id: (row, entry) for row, entry in read_source(connection, source).items()}
    retired = {entry.id: (row, entry) for row, entry in read_source(connection, source, retired=True).items()}
    (last_row,) = connection.execute("SELECT coalesce(max(id), 0) FROM entries").fetchone()

    written: dict[int, Entry] = {}
    changes: list[tuple[int, str, str, str]] = []
    for id, entry in sorted(entries.items()):
        row, before = live.get(id) or retired.get(id) or (last_row + 1, None)
        if before is None:
            last_row = row
            changes.append((row, "added", entry.name, ""))
        elif id in live and before == entry:
            continue
        else:
            if id in retired:
                changes.append((row, "restored", entry.name, ""))
            changes += [(row, change, entry.name, detail) for change, detail in _differences(before, entry)]
        written[row] = entry
    gone = {row: entry for id, (row, entry) in live.items() if id not in entries}
    changes += [(row, "retired", entry.name, "") for row, entry in gone.items()]
    if not changes:
        return Tally()

    _clear(connection, [row for row, entry in written.items() if entry.id in live or entry.id in retired])
    _insert(connection, run_id, written)
    connection.executemany("UPDATE entries SET retired_run = ? WHERE id = ?", ((run_id, row) for row in gone))
    connection.executemany(
        "INSERT INTO changes (run_id, entry_id, change, name, detail) VALUES (?, ?, ?, ?, ?)",
        ((run_id, *change) for change in changes),
    )
    connection.execute("UPDATE sources SET fingerprint = ? WHERE name = ?", (_fingerprint(entries), source))
    _regroup(connection)
    updated = sum(entry.id in live for entry in written.values())
    return Tally(added=len(written) - updated, updated=updated, retired=len(gone))


def _differences(before: Entry, after: Entry) -> Iterator[tuple[str, str]]:
    if before.name != after.name:
        yield "renamed", before.name
    old, new = ({name.text for name in entry.names} for entry in (before, after))
    came, went = sorted(new - old - {after.name}), sorted(old - new - {before.name})
    yield from (("name added", text) for text in came)
    yield from (("name removed", text) for text in went)
    fields = [field for field in _DETAILS if getattr(before, field) != getattr(after, field)]
    if before.names != after.names and before.name == after.name and old == new:
        fields.append("name types")
    if fields:
        yield "updated", ", ".join(fields)


def _clear(connection: Connection, rows: Collection[int]) -> None:
    """Take out all that hangs on entries that are about to be rewritten."""
    arguments = [(row,) for row in rows]
    connection.executemany(
        "INSERT INTO entries_fts (entries_fts, rowid, name, description) VALUES ('delete', ?, ?, ?)",
        [connection.execute("SELECT id, name, description FROM entries WHERE id = ?", a).fetchone() for a in arguments],
    )
    for table in _CHILD_TABLES:
        connection.executemany(f"DELETE FROM {table} WHERE entry_id = ?", arguments)


def _insert(connection: Connection, run_id: int, entries: Mapping[int, Entry]) -> None:
    items = entries.items()
    connection.executemany(
        "INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?, ?, ?, NULL) ON CONFLICT (id) DO UPDATE SET "
        "name = excluded.name, description = excluded.description, homepage = excluded.homepage, "
        "url = excluded.url, retired_run = NULL",
        ((row, e.source, e.id, e.name, e.description, e.homepage, e.url, run_id) for row, e in items),
    )
    connection.executemany(
        "INSERT INTO names VALUES (?, ?, ?, ?, ?)",
        ((row, i, n.text, n.type, loose_key(n.text)) for row, e in items for i, n in enumerate(e.names)),
    )
    connection.executemany("INSERT INTO kinds VALUES (?, ?)", ((row, kind) for row, e in items for kind in e.kinds))
    connection.executemany("INSERT INTO dois VALUES (?, ?)", ((row, doi) for row, e in items for doi in e.dois))
    connection.executemany(
        "INSERT INTO cross_references VALUES (?, ?, ?)",
        ((row, *reference) for row, e in items for reference in e.cross_references),
    )
    connection.executemany(
        "INSERT INTO entries_fts (rowid, name, description) VALUES (?, ?, ?)",
        ((row, e.name, e.description) for row, e in items),
    )


def _fingerprint(entries: Mapping[str, Entry]) -> str:
    digest = hashlib.sha256()
    for id, entry in sorted(entries.items()):
        names = [(name.text, name.type) for name in entry.names]
        digest.update(json.dumps([entry.source, id, names, *(getattr(entry, field) for field in _DETAILS)]).encode())
    return digest.hexdigest() if entries else ""


def _regroup(connection: Connection) -> None:
    tools = group_entries(read_live(connection))
    stored = dict(connection.execute("SELECT entry_id, tool_id FROM tool_entries"))
    connection.executemany("DELETE FROM tool_entries WHERE entry_id = ?", ((row,) for row in stored.keys() - tools))
    connection.executemany("INSERT OR REPLACE INTO tool_entries VALUES (?, ?)", sorted(tools.items() - stored.items()))
