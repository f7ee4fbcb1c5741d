"""A relation classifier on its encoder: from a document's mentions to its relations."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from kbner.document import Document, Relation
from kbner.encoding.backend import Network, Vectors, VectorSource, WordEncoder, encode_together
from kbner.encoding.words import Words
from kbner.relations.chunks import chunks
from kbner.relations.markers import marked_pairs, marker_inputs
from kbner.relations.pairs import Pairs
from kbner.relations.schema import RelationSchema

THRESHOLD = 0.33
_MARKED_PAIRS_AT_ONCE = 16


@dataclass(frozen=True, slots=True)
class Relater:
    """`stored_vectors`, when given, stand in for the encoder's own pass."""

    encoder: WordEncoder
    head: Network
    schema: RelationSchema
    method: Literal["pairs", "markers"]
    stored_vectors: VectorSource | None = None


class Reading:
    """One relater's work on one document. It can overhear the tagger's pass, and so spare the encoder a second."""

    def __init__(self, relater: Relater, words: Words) -> None:
        self._relater, self._words = relater, words
        self._narrowed: list[NDArray[np.float32]] = []

    def overhear(self, encoder: WordEncoder, vectors: Vectors) -> None:
        """Take the vectors of the document's next words."""
        if encoder is self._relater.encoder and self._relater.method == "pairs":
            self._narrowed.append(self._relater.head.run("narrow", vectors))

    def chances(self, pairs: Pairs) -> NDArray[np.float32]:
        """Return each pair's distribution over no relation and the types."""
        return np.concatenate(self._by_pairs(pairs) if self._relater.method == "pairs" else self._by_markers(pairs))

    def candidates(self, document: Document) -> tuple[Relation, ...]:
        """Return every relation that is not negligible, with its chance as its score."""
        pairs = Pairs.of(document, self._words, self._relater.schema)
        return pairs.relations(self.chances(pairs), self._relater.schema) if len(pairs) else ()

    def _by_pairs(self, pairs: Pairs) -> list[NDArray[np.float32]]:
        relater = self._relater
        if not self._narrowed:
            [encoded] = encode_together(relater.encoder, [self._words], relater.stored_vectors)
            for window, vectors in zip(encoded.windows, encoded.vectors, strict=True):
                self.overhear(relater.encoder, vectors[window.core_in_window])
        narrowed = np.concatenate(self._narrowed)
        parts = chunks(pairs, self._words, len(relater.schema.labels))
        return [relater.head.run("chances", narrowed[chunk.words], *chunk.inputs) for chunk in parts]

    def _by_markers(self, pairs: Pairs) -> list[NDArray[np.float32]]:
        marked = marked_pairs(pairs, self._words, self._relater.encoder.windower)
        batches = (marked[at : at + _MARKED_PAIRS_AT_ONCE] for at in range(0, len(marked), _MARKED_PAIRS_AT_ONCE))
        return [self._relater.head.run("chances", *marker_inputs(batch)) for batch in batches]


def vote_on_relations(readings: Sequence[Reading], document: Document, threshold: float = THRESHOLD) -> Document:
    """Return the document with the relations whose mean chance reaches the threshold."""
    chances: dict[Relation, float] = defaultdict(float)
    for reading in readings:
        for relation in reading.candidates(document):
            chances[replace(relation, score=None)] += (relation.score or 0.0) / len(readings)
    kept = (replace(relation, score=round(chance, 3)) for relation, chance in chances.items() if chance >= threshold)
    return replace(document, relations=tuple(kept))
