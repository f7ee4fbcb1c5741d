"""Which documents are for training, development and testing."""

import json
import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Literal

from kbner.errors import KbnerError
from kbner.files import numbered_lines, read_text, require_path

Split = Literal["train", "dev", "test"]

_SPELLINGS: dict[str, Split] = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("dev", "devel", "development", "val", "valid", "validation"), "dev"),
    **dict.fromkeys(("test", "testing"), "test"),
}
_CELL = re.compile(r'\s*"([^"]*)"|([^,;|\t]+)')


def split_of_path(parts: Sequence[str]) -> Split | None:
    """Return the split that the innermost such part of a path names."""
    return next((_SPELLINGS[part.lower()] for part in reversed(parts) if part.lower() in _SPELLINGS), None)


def read_splits(path: Path, ids: Collection[str]) -> dict[str, Split]:
    """Read a table of id and split, or a JSON object from each split to its ids or from each id to its split."""
    require_path(path)
    text = read_text(path).removeprefix("\ufeff")
    rows = _json_rows(text, path) if path.suffix.lower() == ".json" else _table_rows(text, path, ids)
    splits: dict[str, Split] = {}
    for where, name, split in rows:
        id = _document_id(name, ids)
        if id is None:
            raise KbnerError(f"{where}: the corpus has no document {name!r}. Correct or remove it.")
        if splits.setdefault(id, split) != split:
            raise KbnerError(f"{where}: {name} is in both {splits[id]} and {split}. Keep one.")
    if not splits:
        raise KbnerError(f"{path} assigns no document. Write a line for each, such as: paper1,train")
    return splits


def _document_id(name: str, ids: Collection[str]) -> str | None:
    return next((id for id in (name, Path(name).stem) if id in ids), None)


def _json_rows(text: str, path: Path) -> list[tuple[str, str, Split]]:
    try:
        rows = []
        for key, value in json.loads(text).items():
            pairs = [(key, value)] if isinstance(value, str) else [(id, key) for id in value]
            rows += [(str(path), str(id), _SPELLINGS[split.lower()]) for id, split in pairs]
        return rows
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise KbnerError(
            f'{path} is not a splits file. Write {{"train": [ids], "dev": [ids], "test": [ids]}}.'
        ) from None


def _table_rows(text: str, path: Path, ids: Collection[str]) -> Iterator[tuple[str, str, Split]]:
    begun = False
    for number, line in numbered_lines(text):
        cells = [cell for quoted, bare in _CELL.findall(line) if (cell := (quoted or bare).strip())]
        if len(cells) == 1:
            cells = cells[0].split()
        where = f"{path}:{number}"
        splits = {_SPELLINGS[cell.lower()] for cell in cells if cell.lower() in _SPELLINGS}
        others = [cell for cell in cells if cell.lower() not in _SPELLINGS]
        known = [cell for cell in others if _document_id(cell, ids)]
        if line.startswith("#") and not known:
            continue
        # Above the first document, a row that names none may be a title. Below it, it is a mistake.
        if len(splits) == 1 and others and (known or begun or (len(others) == 1 and len(line.split()) == 1)):
            begun = True
            # A row number, which spreadsheets put first, may itself look like an id.
            yield where, known[-1] if known else others[0], splits.pop()
        elif known:
            raise KbnerError(
                f"{where}: {known[-1]} needs exactly one of train, dev or test beside it. Correct the line."
            )
