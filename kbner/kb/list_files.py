"""A user's list of names as rows of known fields, whichever way it was saved."""

import csv
import io
import json
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from kbner.errors import KbnerError, first_line
from kbner.files import read_text, require_path
from kbner.kb.cleaning import loose_key
from kbner.progress import log
from kbner.spreadsheet import from_text

HEADER_SEARCH_ROWS = 30

Row = tuple[int, dict[str, Any]]  # the line it starts on, and its fields

# What people call each field, best first. "label" is the name if nothing else is, and otherwise the kind.
_HEADINGS = {
    "name": "name names toolname softwarename preferredname preflabel term terms tool tools software text title label",
    "pattern": "pattern",
    "id": "id identifier conceptid toolid",
    "kinds": "kind kinds type types tooltype category categories class label labels",
    "aliases": "aliases alias synonyms synonym altlabel alternativenames othernames",
    "binaries": "binaries binary executables commands",
    "description": "description summary definition",
    "homepage": "homepage home website",
    "url": "url link",
    "dois": "dois doi",
    "cross_references": "crossreferences xrefs",
    "source": "source",
    "answer": "answer",
    "accept": "accept",
}
_SEPARATORS = ",;\t|"


def read_rows(path: Path, column: str | None) -> Iterator[Row]:
    require_path(path)
    content = re.sub(r"\r\n?", "\n", read_text(path).removeprefix("\ufeff"))
    suffix = path.suffix.lower()
    if suffix in (".json", ".jsonl", ".ndjson") or re.match(r'\s*(\[\s*["{]|\{\s*")', content):
        return _json_rows(path, content, column)
    lines = content.split("\n")
    if suffix in (".csv", ".tsv", ".tab") or column or _looks_like_a_table(lines):
        return _table_rows(path, content, column)
    return ((number, {"name": line}) for number, line in enumerate(lines, 1) if line.strip())


def _looks_like_a_table(lines: list[str]) -> bool:
    """Tell a table in a .txt file by its tabs, or by a first line of several known headings."""
    opening = list(islice(filter(None, map(str.strip, lines)), HEADER_SEARCH_ROWS))
    return any("\t" in line for line in opening) or any(
        len(_fields(re.split("[,;|]", line))) > 1 for line in opening[:1]
    )


def _fields(headings: list[str], column: str | None = None) -> dict[str, int]:
    """Return the position of each known field among `headings`; nothing if none of them holds names."""
    free = {loose_key(heading): position for position, heading in reversed(list(enumerate(headings)))}
    fields = {}
    for field, spellings in _HEADINGS.items():
        choices = [loose_key(column)] if field == "name" and column else spellings.split()
        if field == "name" and "pattern" in free and not column:
            continue
        if (heading := next((choice for choice in choices if choice in free), None)) is not None:
            fields[field] = free.pop(heading)
    return fields if "name" in fields or ("pattern" in fields and not column) else {}


def _json_rows(path: Path, content: str, column: str | None) -> Iterator[Row]:
    layouts: dict[tuple[str, ...], dict[str, int]] = {}
    for line, value in _json_values(path, content):
        for record in value if isinstance(value, list) else [value]:
            if isinstance(record, str):
                yield line, {"name": record}
                continue
            keys = tuple(record) if isinstance(record, dict) else ()
            if keys not in layouts:
                layouts[keys] = _fields(list(keys), column)
            if not layouts[keys]:
                raise KbnerError(
                    f'{path}, line {line}: a record has no "{column or "name"}" or "pattern". '
                    "Add one, or say which field holds the names with --column."
                )
            yield line, {field: record[keys[position]] for field, position in layouts[keys].items()}
    _report_unused(path, layouts)


def _report_unused(path: Path, layouts: dict[tuple[str, ...], dict[str, int]]) -> None:
    unused = {key for keys, used in layouts.items() for i, key in enumerate(keys) if key and i not in used.values()}
    if unused:
        log.info("%s: these fields are not imported: %.500s", path, ", ".join(sorted(unused)))


def _json_values(path: Path, content: str) -> Iterator[tuple[int, Any]]:
    """Yield each value with its line, whether there is one a line or one spread over many."""
    decoder, next_value = json.JSONDecoder(), re.compile(r"\S")
    line, counted_to, position = 1, 0, 0
    while found := next_value.search(content, position):
        line, counted_to = line + content.count("\n", counted_to, found.start()), found.start()
        try:
            value, position = decoder.raw_decode(content, found.start())
        except (ValueError, RecursionError) as error:
            where, cause = getattr(error, "lineno", line), getattr(error, "msg", first_line(error))
            raise KbnerError(f"{path}, line {where}: this is not JSON ({cause}). Mend that line.") from error
        yield line, value


def _table_rows(path: Path, content: str, column: str | None) -> Iterator[Row]:
    separator, header_line, header = _find_header(content, column, "," if path.suffix.lower() == ".csv" else "\t")
    rows = list(_cells(path, content, separator))
    if titles := sum(line < header_line for line, _ in rows):
        log.warning("%s: the header is on line %s, so %s row(s) above it are left out", path, header_line, titles)
    rows = [row for row in rows if row[0] > header_line]
    fields = _fields(header, column)
    if not fields:
        opening = (cells for each in _SEPARATORS for _, cells in _opening_rows(content, each)[:3])
        if column or any(len(list(filter(None, cells))) > 1 for cells in opening):
            raise KbnerError(
                f'{path} has no column headed "{column or "name"}". Add a header row, say which column holds the '
                "names with --column, or save one name a line as a .txt file."
            )
        if rows:
            log.info("%s has no header, so its first row, %r, is read as a name", path, rows[0][1][0])
        header, fields = ["name"], {"name": 0}
    _report_unused(path, {tuple(header): fields})
    width = max(i for i, heading in enumerate(header) if heading) + 1
    for line, cells in rows:
        if any(cells[width:]) and len(cells) > len(header):
            raise KbnerError(
                f"{path}, line {line}: there are more cells than the header has. Put quotes around any cell that "
                f"holds {separator!r}."
            )
        # Joined exports repeat their header.
        if cells != header:
            yield line, {field: from_text(cells[i]) if i < len(cells) else "" for field, i in fields.items()}


def _find_header(content: str, column: str | None, expected: str) -> tuple[str, int, list[str]]:
    """Return the separator, line and cells of the opening row with most known headings; titles may stand above it."""
    best: tuple[str, int, list[str]] = (expected, 0, [])
    best_score = (0, False, 0)
    for separator in dict.fromkeys(expected + _SEPARATORS):
        for index, (line, cells) in enumerate(_opening_rows(content, separator)):
            known, says_name = len(_fields(cells, column)), "name" in map(loose_key, cells)
            score = (known, says_name, len(list(filter(None, cells))))
            # Further down, a lone word such as "Tool" or "Text" is more likely a name than a header.
            is_credible = index == 0 or known > 1 or says_name or column
            if known and is_credible and score > best_score:
                best, best_score = (separator, line, cells), score
    return best


def _opening_rows(content: str, separator: str) -> list[tuple[int, list[str]]]:
    # Cut short of csv's limit on a cell, which a wrong separator could otherwise run into.
    reader = csv.reader(io.StringIO(content[: csv.field_size_limit()]), delimiter=separator, skipinitialspace=True)
    rows = ((reader.line_num, [cell.strip() for cell in cells]) for cells in reader)
    return list(islice((row for row in rows if any(row[1])), HEADER_SEARCH_ROWS))


def _cells(path: Path, content: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    # The blank line at the end is swallowed only by a quote that was never closed.
    reader = csv.reader(io.StringIO(content + "\n\n"), delimiter=separator, skipinitialspace=True)
    line = next_line = 1
    cells: list[str] = []
    try:
        for cells in reader:
            line, next_line = next_line, reader.line_num + 1
            if any(stripped := [cell.strip() for cell in cells]):
                yield line, stripped
    except csv.Error as error:
        raise KbnerError(f"{path}, line {next_line}: {error}. Look for a quote that is never closed.") from error
    if cells:
        raise KbnerError(f"{path}, line {line}: a quote is opened and never closed. Mend that row.")
