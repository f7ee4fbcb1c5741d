"""A user's list of names as entries."""

from collections import defaultdict
from pathlib import Path
from typing import Any, get_args

from kbner.errors import KbnerError
from kbner.kb.cleaning import MAX_NAME_LENGTH, clean_text, is_name, loose_key
from kbner.kb.collector import collector_paused
from kbner.kb.entry import Entry, Kind, Name
from kbner.kb.list_files import read_rows
from kbner.kb.patterns import spellings
from kbner.progress import log, track

_KNOWN_KINDS = {loose_key(kind): kind for kind in get_args(Kind)}
# The marks of a reviewed sheet, with the words that spreadsheets in some other languages write for a tick box.
_YES = {"yes", "y", "x", "1", "true", "accept", "accepted", "ok", "✓", "✔", "oui", "ja", "vrai", "wahr", "verdadero"}
_NO = {"", "no", "n", "0", "false", "reject", "rejected", "-", "?", "maybe", "non", "nein", "faux", "falsch", "falso"}
_UNMARKED = "not marked yes under accept"


@collector_paused()
def read_list(path: Path, *, column: str | None = None) -> list[Entry]:
    """Return an entry for each row of a text, CSV, TSV, JSON or JSONL file. Rows left out are reported."""
    entries = []
    left_out: defaultdict[str, list[int]] = defaultdict(list)
    for line, row in track(read_rows(path, column), f"Reading {path.name}"):
        try:
            names = spellings(row["pattern"]) if "pattern" in row else [_text(row.get("name"))]
            names = [clean_text(name) for name in names]
            if any(len(name) > MAX_NAME_LENGTH for name in names):
                raise ValueError(f"a name is longer than {MAX_NAME_LENGTH} characters")
            if _text(row.get("answer")) in ("reject", "ignore"):
                left_out["not accepted in Prodigy"].append(line)
            elif "accept" in row and not _is_accepted(row["accept"]):
                left_out[_UNMARKED].append(line)
            elif not names:
                left_out["with a rule for a pattern, not a name"].append(line)
            elif not (names := list(filter(is_name, names))):
                left_out["with no name"].append(line)
            else:
                entries.append(_entry(names, row))
        except ValueError as error:
            raise KbnerError(f"{path}, line {line}: {error}. Mend that line; nothing was imported.") from error
    for reason, lines in left_out.items():
        where = ", ".join(map(str, lines[:10])) + (", ..." if len(lines) > 10 else "")
        log.warning("%s: left out %s row(s) %s: line %s", path, f"{len(lines):,}", reason, where)
    if not entries and _UNMARKED in left_out:
        raise KbnerError(f"No row of {path} is accepted. Write yes under accept for each name to import.")
    if not entries:
        raise KbnerError(f"{path} holds no names. Give one name a line, or rows under a column headed name.")
    return entries


def _is_accepted(value: Any) -> bool:
    mark = _text(value).casefold()
    if mark not in _YES | _NO:
        raise ValueError(f"the mark {mark!r:.40} under accept is neither yes nor no")
    return mark in _YES


def _entry(names: list[str], row: dict[str, Any]) -> Entry:
    origin, id = _text(row.get("source")), _text(row.get("id"))
    references = [reference.partition(":")[::2] for reference in _several(row.get("cross_references"))]
    if origin and id:
        # Ids are only unique within their source, and the row says which entry it stands for.
        references.append((origin, id))
        id = f"{origin}:{id}"
    return Entry(
        source="",
        id=id or names[0],
        names=(
            *map(Name, names),
            *(Name(alias, "alias") for alias in _several(row.get("aliases"))),
            *(Name(binary, "binary") for binary in _several(row.get("binaries"))),
        ),
        kinds=tuple(_KNOWN_KINDS.get(loose_key(kind), kind) for kind in _several(row.get("kinds"))),
        description=_text(row.get("description")),
        homepage=_text(row.get("homepage")) if "homepage" in row else _text(row.get("url")),
        url=_text(row.get("url")),
        dois=tuple(_several(row.get("dois"))),
        cross_references=tuple(references),
    )


def _text(value: Any) -> str:
    if isinstance(value, list | dict):
        raise ValueError(f"text was expected, not {value!r:.60}")
    return "" if value is None else clean_text(str(value))


def _several(value: Any) -> list[str]:
    """Read a JSON list, or a cell that is split at its bars; else at its semicolons; else at ", "."""
    if isinstance(value, list):
        return [_text(item) for item in value]
    cell = _text(value)
    separator = "|" if "|" in cell else "; " if cell.startswith("10.") else ";" if ";" in cell else ", "
    return [part.strip() for part in cell.split(separator) if part.strip()]
