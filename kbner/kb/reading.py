"""Rows back into entries."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable
from sqlite3 import Connection
from typing import Any

from kbner.kb.collector import collector_paused
from kbner.kb.entry import Entry, Name


def read_live(connection: Connection) -> dict[int, Entry]:
    """Return every live entry by its row id, ordered by source and id."""
    return _read(connection, "retired_run IS NULL", ())


def read_source(connection: Connection, source: str, *, retired: bool = False) -> dict[int, Entry]:
    return _read(connection, f"entries.source = ? AND retired_run IS {'NOT NULL' if retired else 'NULL'}", (source,))


def read_rows(connection: Connection, row_ids: Iterable[int]) -> dict[int, Entry]:
    return _read(connection, "entries.id IN (SELECT value FROM json_each(?))", (json.dumps(list(row_ids)),))


def read_fingerprint(connection: Connection) -> str:
    """Return the hash of all live content, from the hash that each source's last commit left."""
    parts = connection.execute("SELECT fingerprint FROM sources WHERE fingerprint != '' ORDER BY name")
    return hashlib.sha256(" ".join(part for (part,) in parts).encode()).hexdigest()[:16]


@collector_paused()
def _read(connection: Connection, condition: str, arguments: tuple[str, ...]) -> dict[int, Entry]:
    def rows(table: str, columns: str) -> Iterable[Any]:
        return connection.execute(
            f"SELECT entry_id, {columns} FROM {table} AS child WHERE entry_id IN "
            f"(SELECT id FROM entries WHERE {condition}) ORDER BY entry_id, 2",
            arguments,
        )

    names, kinds, dois, references = (defaultdict[int, list[Any]](list) for _ in range(4))
    for row_id, _, text, name_type in rows("names", "position, text, type"):
        names[row_id].append(Name(text, name_type))
    for row_id, kind in rows("kinds", "kind"):
        kinds[row_id].append(kind)
    for row_id, doi in rows("dois", "doi"):
        dois[row_id].append(doi)
    for row_id, source, source_id in rows("cross_references", "source, source_id"):
        references[row_id].append((source, source_id))
    return {
        row_id: Entry(
            source,
            source_id,
            tuple(names.get(row_id, ())),
            tuple(kinds.get(row_id, ())),
            description,
            homepage,
            url,
            tuple(dois.get(row_id, ())),
            tuple(sorted(references.get(row_id, ()))),
        )
        for row_id, source, source_id, description, homepage, url in connection.execute(
            "SELECT id, source, source_id, description, homepage, url FROM entries "
            f"WHERE {condition} ORDER BY source, source_id",
            arguments,
        )
    }
