"""Tables kept as lines of JSON, of which a reader decodes only the rows that it asks for."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import count
from typing import Any, TypeVar

T = TypeVar("T")

_REMEMBERED_ROWS = 8192
_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
_decode = json.JSONDecoder().raw_decode


def pack_rows(rows: Iterable[object]) -> bytes:
    return "\n".join(map(_encode, rows)).encode()


def pack_keys(keys: Iterable[str]) -> bytes:
    return "".join(f"{key}\n" for key in keys).encode()


def unpack_keys(data: bytes) -> list[str]:
    return data.decode().split("\n")[:-1]


class Rows(Sequence[T]):
    """What `pack_rows` wrote. `build` makes an item of a row's JSON value."""

    def __init__(self, data: bytes, build: Callable[[Any], T] = lambda row: row) -> None:
        self._lines = lines = data.splitlines()
        self._item = lru_cache(_REMEMBERED_ROWS)(lambda number: build(_decode(lines[number].decode())[0]))

    def __len__(self) -> int:
        return len(self._lines)

    def __getitem__(self, index: Any) -> Any:
        return [self[number] for number in range(len(self))[index]] if isinstance(index, slice) else self._item(index)


class KeyedRows(Mapping[str, Any]):
    """A mapping, from its packed keys and values."""

    def __init__(self, keys: bytes, rows: bytes) -> None:
        self._numbers = dict(zip(unpack_keys(keys), count()))
        self._rows: Rows[Any] = Rows(rows)

    def __len__(self) -> int:
        return len(self._numbers)

    def __iter__(self) -> Iterator[str]:
        return iter(self._numbers)

    def __getitem__(self, key: str) -> Any:
        return self._rows[self._numbers[key]]

    def keys(self) -> Any:
        # Asking a dict's own view for a key calls no Python.
        return self._numbers.keys()
