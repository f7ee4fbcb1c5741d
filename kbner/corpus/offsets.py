"""Finding where an annotation file's offsets really point. The quoted text decides."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from kbner.document import Span

# How far from its stated place a quote is looked for.
REPAIR_REACH = 50
# Looking for a quote can take time by the square of its length.
_LONGEST_REPAIRED_QUOTE = 2000
# Each mention holds a copy of its text, so a small file of long spans could otherwise fill any memory.
MAX_COVERAGE = 200


@dataclass(frozen=True, slots=True)
class Quote:
    """What an annotation claims: fragments of the text, and the words that they hold."""

    fragments: tuple[Span, ...]
    text: str


@dataclass(frozen=True, slots=True)
class Located:
    fragments: tuple[Span, ...]
    repaired: bool = False


def require_proportion(mentions: Iterable[Sequence[Span]], text: str) -> None:
    """Raise ValueError if mentions, given by their fragments, cover the text too many times over."""
    lengths = (max(map(max, fragments)) - min(map(min, fragments)) for fragments in mentions)
    if sum(min(length, len(text)) for length in lengths) > MAX_COVERAGE * max(len(text), 10_000):
        raise ValueError(f"the mentions cover the text more than {MAX_COVERAGE} times over")


def locate(quotes: Sequence[Quote], text: str) -> list[Located | None]:
    """Place each quote in `text`, or give None for one that cannot be found."""
    if not all(_agrees(quote, text) for quote in quotes):
        readings = (_reread(quotes, widths) for widths in _character_widths(text))
        quotes = max(readings, key=lambda reading: sum(_agrees(quote, text) for quote in reading))
    return [Located(quote.fragments) if _agrees(quote, text) else _search_nearby(quote, text) for quote in quotes]


def _agrees(quote: Quote, text: str) -> bool:
    if not all(0 <= start < end <= len(text) for start, end in quote.fragments):
        return False
    # Writers turn the line breaks inside a quote into spaces, and editors trim line ends.
    return " ".join(text[start:end] for start, end in quote.fragments).split() == quote.text.split()


def _character_widths(text: str) -> Iterator[np.ndarray]:
    """Yield how much each character counts for, under every way of counting that could matter for this text."""
    codes = np.frombuffer(text.encode("utf-32-le"), dtype=np.uint32)
    return_before_newline = (codes == ord("\r")) & (np.append(codes[1:], 0) == ord("\n"))
    byte_order_mark = (codes == 0xFEFF) & (np.arange(len(codes)) == 0)
    adjustments = [
        # The text has CRLF but was annotated with LF, or the reverse.
        -return_before_newline.astype(int) if return_before_newline.any() else (codes == ord("\n")).astype(int),
        -byte_order_mark.astype(int),
        (codes > 0xFFFF).astype(int),  # UTF-16 units
    ]
    choices = [(0, adjustment) for adjustment in adjustments if adjustment.any()]
    for chosen in itertools.product(*choices):
        yield np.ones(len(codes), dtype=int) + sum(chosen)
    yield 1 + np.searchsorted([0x7F, 0x7FF, 0xFFFF], codes)  # UTF-8 bytes


def _reread(quotes: Sequence[Quote], widths: np.ndarray) -> list[Quote]:
    counted = np.concatenate([[0], widths.cumsum()])

    def convert(start: int, end: int) -> Span:
        return int(counted.searchsorted(start, "right")) - 1, int(counted.searchsorted(end, "left"))

    return [Quote(tuple(convert(*fragment) for fragment in quote.fragments), quote.text) for quote in quotes]


def _search_nearby(quote: Quote, text: str) -> Located | None:
    start, end = quote.fragments[0][0], quote.fragments[-1][1]
    if len(quote.fragments) > 1:
        shifts = range(max(-REPAIR_REACH, -start), REPAIR_REACH + 1)
        moved = (tuple((first + shift, last + shift) for first, last in quote.fragments) for shift in shifts)
        places = [fragments for fragments in moved if _agrees(Quote(fragments, quote.text), text)]
    elif len(quote.text) <= _LONGEST_REPAIRED_QUOTE and (words := quote.text.split()):
        pattern = re.compile(r"\s+".join(map(re.escape, words)))
        limit = max(end, start + len(quote.text)) + REPAIR_REACH
        places = [(match.span(),) for match in pattern.finditer(text, max(start - REPAIR_REACH, 0), limit)]
    else:
        places = []
    if not places:
        return None

    def badness(fragments: tuple[Span, ...]) -> tuple[bool, int]:
        first, last = fragments[0][0], fragments[-1][1]
        # "R" belongs at the word R, even when the R of "RNA" is closer.
        return _inside_word(text, first) or _inside_word(text, last), abs(first - start)

    return Located(min(places, key=badness), repaired=True)


def _inside_word(text: str, offset: int) -> bool:
    return 0 < offset < len(text) and text[offset - 1 : offset + 1].isalnum()


def in_order(fragments: tuple[Span, ...]) -> tuple[Span, ...]:
    """Sort fragments and merge any that overlap: tools keep them in the order in which they were marked."""
    merged: list[Span] = []
    for start, end in sorted(fragments):
        if merged and start < merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return tuple(merged)
