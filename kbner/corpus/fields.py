"""Checked access to the fields of JSON records. A field of the wrong shape raises ValueError."""

import json
import sys
from typing import Any, TypeVar

from kbner.document import Span

T = TypeVar("T")
Record = dict[str, Any]

_TYPE_NAMES = {
    str: "a string",
    int: "a whole number",
    float: "a number",
    list: "a list",
    dict: "an object",
    bool: "true or false",
}


def field(record: Record, key: str, kind: type[T], default: T | None = None) -> T:
    value = record.get(key)
    if value is None:
        if default is None:
            raise ValueError(f'"{key}" is missing')
        return default
    # Data frames write whole numbers as 3.0, and JavaScript writes 1.0 as 1.
    if kind is int and type(value) is float and value.is_integer():
        value = int(value)
    elif kind is float and type(value) is int and abs(value) <= sys.float_info.max:
        value = float(value)
    if not isinstance(value, kind) or isinstance(value, bool) != (kind is bool):
        raise ValueError(f'"{key}" must be {_TYPE_NAMES[kind]}, not {json.dumps(value)[:40]}')
    if isinstance(value, str):
        value.encode()  # raises for half of a surrogate pair, which JSON can spell but no text can hold
    return value


def identifier(record: Record, key: str, default: str | None = None) -> str:
    return str(record[key]) if type(record.get(key)) is int else field(record, key, str, default) or default or ""


def name(record: Record, key: str) -> str:
    """Return a label or a relation's type."""
    if not (value := field(record, key, str).strip()):
        raise ValueError(f'a "{key}" is empty')
    return value


def score(record: Record) -> float | None:
    return None if record.get("score") is None else field(record, "score", float)


def span(record: Record) -> Span:
    return field(record, "start", int), field(record, "end", int)


def spans(record: Record, key: str) -> tuple[Span, ...]:
    pairs = field(record, key, list, [])
    if not all(isinstance(pair, list) and list(map(type, pair)) == [int, int] for pair in pairs):
        raise ValueError(f'"{key}" is a list of [start, end] pairs')
    return tuple((start, end) for start, end in pairs)


def objects(record: Record, key: str) -> list[Record]:
    items = field(record, key, list, [])
    if not all(isinstance(item, dict) for item in items):
        raise ValueError(f'"{key}" must be a list of objects')
    return items
