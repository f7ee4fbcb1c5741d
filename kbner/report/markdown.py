"""Markdown in which users' text stays text."""

import re
from collections.abc import Iterable, Iterator

_MARKUP = re.compile(r"[\\`*_\[\]<>|&~#]")


def table_lines(header: Iterable[str], rows: Iterable[Iterable[object]]) -> Iterator[str]:
    titles = list(header)
    for cells in (titles, ["---"] * len(titles), *rows):
        yield f"| {' | '.join(map(escaped, cells))} |"
    yield ""


def escaped(value: object) -> str:
    """Escape a value, so that a label or a file name stays text when the card is rendered."""
    return _MARKUP.sub(r"\\\g<0>", " ".join(str(value).split()))
