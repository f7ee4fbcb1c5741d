"""A snapshot on disk: a zip of text tables, with the indexes ready made, so that loading builds nothing."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile, ZipFile, ZipInfo

from kbner.files import check_format_version
from kbner.kb.entry import Entry, Name
from kbner.kb.matcher import MatchTables
from kbner.kb.tables import KeyedRows, Rows, pack_keys, pack_rows, unpack_keys
from kbner.kb.tool_index import ToolTables

# The indexes hold the results of `name_key` and `loose_key`, so a change to either is a change of format.
FORMAT_VERSION = 1


class Contents(NamedTuple):
    fingerprint: str
    entries: Sequence[Entry]
    word_counts: Mapping[str, int]
    tools: Sequence[Sequence[int]]
    match_tables: MatchTables
    tool_tables: ToolTables


def write_snapshot(path: Path, contents: Contents) -> None:
    members = {
        "snapshot.json": pack_rows([{"format_version": FORMAT_VERSION, "fingerprint": contents.fingerprint}]),
        "entries.jsonl": pack_rows(map(_row, contents.entries)),
        "tools.jsonl": pack_rows(contents.tools),
        "words.txt": pack_keys(contents.word_counts),
        "words.json": pack_rows([list(contents.word_counts.values())]),
        "openings.txt": pack_keys(sorted(contents.match_tables.openings)),
    }
    keyed = {
        "matches": contents.match_tables.names,
        "names": contents.tool_tables.names,
        "pieces": contents.tool_tables.pieces,
    }
    for name, table in keyed.items():
        members |= {f"{name}.txt": pack_keys(table), f"{name}.jsonl": pack_rows(table.values())}
    # Inflating would take longer than all the rest of loading.
    with ZipFile(path, "w") as archive:
        for name, data in members.items():
            archive.writestr(ZipInfo(name), data)


def read_snapshot(path: Path) -> Contents:
    """Read every member, which checks its checksum. Raise ValueError if the file is damaged."""
    try:
        with ZipFile(path) as archive:
            header = json.loads(archive.read("snapshot.json"))
            check_format_version(header, FORMAT_VERSION, path)
            words = zip(unpack_keys(archive.read("words.txt")), json.loads(archive.read("words.json")), strict=True)
            matches, names, pieces = (
                KeyedRows(archive.read(f"{name}.txt"), archive.read(f"{name}.jsonl"))
                for name in ("matches", "names", "pieces")
            )
            return Contents(
                header["fingerprint"],
                Rows(archive.read("entries.jsonl"), _entry),
                dict(words),
                Rows(archive.read("tools.jsonl")),
                MatchTables(matches, frozenset(unpack_keys(archive.read("openings.txt")))),
                ToolTables(names, pieces),
            )
    except (BadZipFile, KeyError, EOFError, RuntimeError) as error:
        raise ValueError(f"{path.name}: {error}") from None


def _row(entry: Entry) -> list[Any]:
    names = [[name.text, name.type] for name in entry.names]
    return [entry.source, entry.id, names, entry.kinds, entry.description, entry.homepage, entry.url]


def _entry(row: list[Any]) -> Entry:
    source, id, names, kinds, description, homepage, url = row
    return Entry(source, id, tuple(Name(*name) for name in names), tuple(kinds), description, homepage, url)
