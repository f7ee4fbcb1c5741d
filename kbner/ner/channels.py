"""Channels: one tag sequence per label, and more for a label whose mentions overlap each other."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from kbner.document import Document
from kbner.encoding.words import Words
from kbner.ner.chain import BEGIN, INSIDE, LAST, OUTSIDE, UNIT

Tags = NDArray[np.int8]
Channel = tuple[str, int]

UNANNOTATED = -1
MAX_DEPTH = 8


@dataclass(frozen=True, slots=True)
class Channels:
    """(label, depth) pairs. A mention takes the first depth at which no longer one of its label overlaps it."""

    items: tuple[Channel, ...]

    @classmethod
    def needed_by(cls, documents: Iterable[tuple[Document, Words]]) -> Self:
        return cls(tuple(sorted({channel for pair in documents for channel, _, _ in _place(*pair)})))

    def __len__(self) -> int:
        return len(self.items)

    @property
    def labels(self) -> list[str]:
        return [label for label, _ in self.items]

    def tags(self, document: Document, words: Words, annotated: Collection[str] | None = None) -> Tags:
        """Return tags of shape (words, channels). Labels outside `annotated` are unknown here, rather than absent."""
        column = {channel: index for index, channel in enumerate(self.items)}
        tags = np.full((len(words), len(self)), OUTSIDE, dtype=np.int8)
        if annotated is not None:
            tags[:, [label not in annotated for label in self.labels]] = UNANNOTATED
        for channel, first, end in _place(document, words):
            tags[first:end, column[channel]] = (
                [UNIT] if end - first == 1 else [BEGIN, *[INSIDE] * (end - first - 2), LAST]
            )
        return tags


def count_out_of_reach(documents: Sequence[tuple[Document, Words]]) -> Counter[str]:
    """Count the gold mentions that no prediction can equal, by the reason."""
    reasons: Counter[str] = Counter()
    for document, words in documents:
        placed = {(label, first, end) for (label, _), first, end in _place(document, words)}
        for mention in document.mentions:
            first, end = words.covering(mention.start, mention.end)
            if (mention.label, first, end) not in placed:
                reasons["are blank or nested too deep, and are left out"] += 1
            elif (words.starts[first], words.ends[end - 1]) != (mention.start, mention.end):
                reasons["start or end inside a word, and are learnt as whole words"] += 1
            elif mention.fragments:
                reasons["have gaps, and are learnt as one stretch"] += 1
    return reasons


def _place(document: Document, words: Words) -> Iterator[tuple[Channel, int, int]]:
    spans = {(mention.label, *words.covering(mention.start, mention.end)) for mention in document.mentions}
    taken: dict[Channel, NDArray[np.bool_]] = {}
    for label, first, end in sorted(spans, key=lambda span: (span[1] - span[2], span)):
        for depth in range(MAX_DEPTH if first < end else 0):
            if (label, depth) not in taken:
                taken[label, depth] = np.zeros(len(words), dtype=bool)
            place = taken[label, depth][first:end]
            if not place.any():
                place[:] = True
                yield (label, depth), first, end
                break
