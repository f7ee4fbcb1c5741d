"""A knowledge base as a file that `kb import` reads back."""

import csv
import json
import re
from collections.abc import Iterable
from typing import IO

from kbner.kb.entry import Entry
from kbner.spreadsheet import as_text

_COLUMNS = (
    *("name", "source", "id", "kinds", "aliases", "binaries"),
    *("description", "homepage", "url", "dois", "cross_references"),
)


def as_record(entry: Entry) -> dict[str, str | list[str]]:
    values: list[str | list[str]] = [
        entry.name,
        entry.source,
        entry.id,
        list(entry.kinds),
        list(entry.names_of_type("alias")),
        list(entry.names_of_type("binary")),
        entry.description,
        entry.homepage,
        entry.url,
        list(entry.dois),
        [f"{source}:{id}" for source, id in entry.cross_references],
    ]
    return dict(zip(_COLUMNS, values, strict=True))


def write_entries(entries: Iterable[Entry], file: IO[str], format: str) -> None:
    """Write the distinct names, one a line ("text"), or whole entries ("jsonl", "csv" or "tsv")."""
    if format == "text":
        file.writelines(f"{text}\n" for text in sorted({name.text for entry in entries for name in entry.names}))
    elif format == "jsonl":
        file.writelines(json.dumps(as_record(entry), ensure_ascii=False) + "\n" for entry in entries)
    else:
        table = csv.writer(file, delimiter={"csv": ",", "tsv": "\t"}[format], lineterminator="\n")
        table.writerow(_COLUMNS)
        table.writerows(map(_cell, as_record(entry).values()) for entry in entries)


def _cell(value: str | list[str]) -> str:
    if isinstance(value, list):
        # A closing bar keeps a lone value from being split at its own punctuation when it is read back.
        value = "|".join(value) + ("|" if len(value) == 1 and re.search(";|, ", value[0]) else "")
    return as_text(value)
