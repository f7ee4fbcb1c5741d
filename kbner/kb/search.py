"""Finding tools by name: exact, then loosely spelt, then misspelt, then by words of their description."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from sqlite3 import Connection
from typing import Literal

from rapidfuzz import process
from rapidfuzz.distance import OSA

from kbner.errors import UsageError
from kbner.generic_words import LETTERS_AND_DIGITS
from kbner.kb.cleaning import MAX_NAME_LENGTH, clean_text, loose_key
from kbner.kb.entry import Entry
from kbner.kb.reading import read_rows

Match = Literal["exact", "loose", "near", "text"]
_Found = tuple[int, Match, str]  # the tool, how it matched, and the name that did


@dataclass(frozen=True, slots=True)
class Hit:
    """One tool that a search found, with its entry in each source; the first entry stands for it."""

    match: Match
    matched_name: str
    entries: tuple[Entry, ...]

    @property
    def name(self) -> str:
        return self.entries[0].name

    @property
    def binaries(self) -> list[str]:
        return sorted({text for entry in self.entries for text in entry.names_of_type("binary")})


def search(connection: Connection, query: str, limit: int) -> list[Hit]:
    query = clean_text(query)
    if len(query) > MAX_NAME_LENGTH:
        raise UsageError(f"The query is longer than {MAX_NAME_LENGTH} characters. Search for a name or a few words.")
    best: dict[int, tuple[Match, str]] = {}
    for tool, match, name in _candidates(connection, query, limit):
        best.setdefault(tool, (match, name))
        if len(best) >= limit:
            break
    return [Hit(match, name, _entries_of(connection, tool)) for tool, (match, name) in best.items()]


def allowed_edits(key: str) -> int:
    """Return how far a name may be misspelt. Short names are all a letter or two from one another."""
    return 0 if len(key) < 4 else 1 if len(key) < 8 else 2


def _candidates(connection: Connection, query: str, limit: int) -> Iterator[_Found]:
    key = loose_key(query)
    same_key = _named(connection, key)
    # Case is not spelling, but it breaks ties after the type: a tool called STAR comes before a binary called star.
    exact = [row for row in same_key if row[1].casefold() == query.casefold()]
    yield from ((tool, "exact", text) for tool, text, _ in sorted(exact, key=lambda row: (row[2], row[1] != query)))
    yield from connection.execute(
        "SELECT tool_id, 'exact', source_id FROM entries JOIN tool_entries ON entry_id = id "
        "WHERE source_id = ? COLLATE NOCASE ORDER BY source",
        (query,),
    )
    yield from ((tool, "loose", text) for tool, text, _ in same_key)
    for near_key in _near_keys(connection, key):
        yield from ((tool, "near", text) for tool, text, _ in _named(connection, near_key))
    yield from _described(connection, query, limit)


def _named(connection: Connection, key: str) -> list[tuple[int, str, bool]]:
    """Return (tool, name, is a binary), best first: a binary named for its tool, and what most sources agree on."""
    return connection.execute(
        "SELECT tool_id, text, type = 'binary' AS is_binary FROM names "
        "JOIN tool_entries USING (entry_id) JOIN entries ON entries.id = tool_id "
        "WHERE loose_key = ? "
        "ORDER BY is_binary, is_binary AND NOT instr(loose_key, lower(name)), "
        "count(*) OVER (PARTITION BY tool_id) DESC, source, source_id, text",
        (key,),
    ).fetchall()


def _near_keys(connection: Connection, key: str) -> list[str]:
    edits = allowed_edits(key)
    if not edits:
        return []
    # One string instead of a row each: making the rows would take most of the search's time.
    (joined,) = connection.execute(
        "SELECT group_concat(loose_key, ' ') FROM names WHERE length(loose_key) BETWEEN ? AND ?",
        (len(key) - edits, len(key) + edits),
    ).fetchone()
    found = process.extract(key, (joined or "").split(), scorer=OSA.distance, score_cutoff=edits, limit=None)
    return [near for _, near in sorted({(distance, near) for near, distance, _ in found if distance})]


def _described(connection: Connection, query: str, limit: int) -> Iterator[_Found]:
    # Each word is quoted, so nothing that the user types is read as query syntax.
    words = " ".join(f'"{word}"' for word in dict.fromkeys(LETTERS_AND_DIGITS.findall(query)))
    if not words:
        return
    ranked = connection.execute(
        "SELECT rowid FROM entries_fts WHERE entries_fts MATCH ? ORDER BY bm25(entries_fts, 5, 1)", (words,)
    )
    while batch := ranked.fetchmany(4 * limit):
        yield from connection.execute(
            "SELECT tool_id, 'text', name FROM json_each(?) AS ranked "
            "JOIN tool_entries ON entry_id = ranked.value JOIN entries ON entries.id = entry_id ORDER BY ranked.key",
            (json.dumps([row for (row,) in batch]),),
        ).fetchall()


def _entries_of(connection: Connection, tool: int) -> tuple[Entry, ...]:
    rows = connection.execute("SELECT entry_id FROM tool_entries WHERE tool_id = ?", (tool,))
    entries = read_rows(connection, [row for (row,) in rows])
    return (entries.pop(tool), *entries.values())
