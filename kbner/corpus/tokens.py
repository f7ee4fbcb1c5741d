"""Tokens for the formats that label tokens rather than characters."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from itertools import pairwise

from kbner.document import Mention, Span

_TOKEN = re.compile(r"[\w\u0300-\u036f]+(?:(?<=\d)\.\d\w*)*|[^\s\ufeff]")
_TOKEN_OR_LINE_BREAK = re.compile(rf"{_TOKEN.pattern}|\n")


class Tokens:
    """Words and punctuation, cut further wherever a mention begins or ends, so that every mention is whole tokens."""

    def __init__(self, text: str, mentions: Iterable[Mention], *, line_breaks: bool = False) -> None:
        edges = sorted({edge for mention in mentions for edge in (mention.start, mention.end)})
        self.spans: list[Span] = []
        for token in (_TOKEN_OR_LINE_BREAK if line_breaks else _TOKEN).finditer(text):
            start, end = token.span()
            self.spans += pairwise([start, *edges[bisect_right(edges, start) : bisect_left(edges, end)], end])
        self._starts = [start for start, _ in self.spans]

    def within(self, start: int, end: int) -> range:
        """Return the indices of the tokens that begin in a stretch of the text."""
        return range(bisect_left(self._starts, start), bisect_left(self._starts, end))
