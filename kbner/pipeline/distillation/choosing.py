"""Choosing the passages that are worth a teacher's time."""

import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.linalg import lsqr

from kbner.document import Document
from kbner.encoding.words import Indices
from kbner.generic_words import LETTERS_AND_DIGITS
from kbner.pipeline.passages import passage_spans
from kbner.progress import log, track

# About five million words: more than any sensible budget labels, and little memory.
MOST_CHARACTERS = 32_000_000
_SHORTEST_PASSAGE, _LONGEST_PASSAGE = 700, 4_000
_BUCKETS = 2**18
_DAMPING = 0.7


@dataclass(frozen=True, slots=True)
class Passage:
    """`source` numbers the input that it came from, and `document` its document among all."""

    source: int
    document: int
    title: str
    text: str


def read_passages(sources: Sequence[Iterable[Document]]) -> list[Passage]:
    """Cut documents into passages, each text once. Where there is too much, each source gets its share."""
    passages: dict[str, Passage] = {}
    room, number, cut_short = MOST_CHARACTERS, 0, False
    for source, documents in enumerate(track(sources, "Reading")):
        kept_back = room - room // (len(sources) - source)
        for document in documents:
            number += 1
            for text in _passage_texts(document):
                passages.setdefault(text, Passage(source, number, document.title, text))
                room -= len(text)
            if room < kept_back:
                cut_short = True
                break
    if cut_short:
        log.warning("There is more text than distilling can use, so only %s documents were read.", f"{number:,}")
    return list(passages.values())


def _passage_texts(document: Document) -> Iterator[str]:
    text, spans = document.mined_text, passage_spans(document)
    start = None
    for number, (first, end) in enumerate(spans, 1):
        start = first if start is None else start
        if end - start >= _SHORTEST_PASSAGE or number == len(spans):
            pieces = (text[at : min(at + _LONGEST_PASSAGE, end)].strip() for at in range(start, end, _LONGEST_PASSAGE))
            yield from filter(LETTERS_AND_DIGITS.search, pieces)
            start = None


class Chooser:
    """Learns from the teacher's labels so far which words promise mentions, those of rare labels above all."""

    def __init__(self, passages: Sequence[Passage], random: np.random.Generator) -> None:
        self._random = random
        self._lengths = np.array([len(passage.text) for passage in passages])
        self._sources = np.array([passage.source for passage in passages])
        self._bags = _bags(passages)
        self._labels: dict[int, Sequence[str]] = {}

    def record(self, index: int, labels: Sequence[str]) -> None:
        """Take the labels of the mentions that the teacher found in a passage."""
        self._labels[index] = labels

    def worth(self) -> dict[int, float]:
        """Return each labelled passage's mentions per character, weighted by rarity. The mean is near 1."""
        counts = Counter(label for labels in self._labels.values() for label in labels)
        totals = {index: sum(counts[label] ** -0.5 for label in labels) for index, labels in self._labels.items()}
        mean = sum(totals.values()) / self._lengths[list(totals)].sum() or 1.0
        return {index: total / self._lengths[index] / mean for index, total in totals.items()}

    def sample(self, characters: float) -> Indices:
        """Return unlabelled passages of about this length in all, drawn from each source in turn."""
        order = self._unlabelled()
        order = order[np.argsort(self._sources[order], kind="stable")]
        sources = self._sources[order]
        turns = np.arange(len(order)) - sources.searchsorted(sources) + self._random.random(len(order))
        return self._first(order[turns.argsort()], characters)

    def most_promising(self, characters: float) -> Indices:
        worth, order = self.worth(), self._unlabelled()
        weights = lsqr(self._bags[list(worth)], np.sqrt(list(worth.values())), damp=_DAMPING, iter_lim=30)[0]
        return self._first(order[np.argsort(-(self._bags @ weights)[order], kind="stable")], characters)

    def _unlabelled(self) -> Indices:
        return self._random.permutation(np.setdiff1d(np.arange(len(self._lengths)), list(self._labels)))

    def _first(self, order: Indices, characters: float) -> Indices:
        return order[: self._lengths[order].cumsum().searchsorted(characters) + 1]


def _bags(passages: Sequence[Passage]) -> csr_array:
    """Return each passage's hashed words as a row of length 1."""
    words = (passage.text.encode(errors="replace").split() for passage in passages)
    rows = [np.unique([zlib.crc32(word) % _BUCKETS for word in of_passage]) for of_passage in words]
    sizes = np.array([len(row) for row in rows])
    values = np.repeat(np.maximum(sizes, 1) ** -0.5, sizes)
    return csr_array((values, np.concatenate(rows), np.append(0, sizes.cumsum())), shape=(len(rows), _BUCKETS))
