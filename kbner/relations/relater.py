"""A relation classifier on its encoder: from a document's mentions to its relations."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch

from kbner.document import Document, Relation
from kbner.encoding.encoder import Encoder
from kbner.encoding.words import Words
from kbner.ner.tagger import VectorSource
from kbner.relations.markers import MarkerHead, marked_pairs
from kbner.relations.pair_head import PairHead, chunks
from kbner.relations.pairs import Pairs
from kbner.relations.schema import RelationSchema

THRESHOLD = 0.33
_MARKED_PAIRS_AT_ONCE = 16


@dataclass(frozen=True, slots=True)
class Relater:
    """`stored_vectors`, when given, stand in for the encoder's own pass."""

    encoder: Encoder
    head: PairHead | MarkerHead
    schema: RelationSchema
    stored_vectors: VectorSource | None = None


class Reading:
    """One relater's work on one document. It can overhear the tagger's pass, and so spare the encoder a second."""

    def __init__(self, relater: Relater, words: Words) -> None:
        self._relater, self._words = relater, words
        self._narrowed: list[torch.Tensor] = []
        relater.head.eval()

    @torch.no_grad()
    def overhear(self, encoder: Encoder, vectors: torch.Tensor) -> None:
        """Take the vectors of the document's next words."""
        if encoder is self._relater.encoder and isinstance(self._relater.head, PairHead):
            self._narrowed.append(self._relater.head.narrow(vectors))

    @torch.no_grad()
    def candidates(self, document: Document) -> tuple[Relation, ...]:
        """Return every relation that is not negligible, with its chance as its score."""
        head, schema = self._relater.head, self._relater.schema
        pairs = Pairs.of(document, self._words, schema)
        if not len(pairs):
            return ()
        chances = self._by_pairs(head, pairs) if isinstance(head, PairHead) else self._by_markers(head, pairs)
        return pairs.relations(chances.cpu().numpy(), schema)

    def _by_pairs(self, head: PairHead, pairs: Pairs) -> torch.Tensor:
        encoder = self._relater.encoder
        if not self._narrowed:
            windows = encoder.windower.windows(self._words)
            for window, vectors in zip(windows, (self._relater.stored_vectors or encoder).encode(windows), strict=True):
                self.overhear(encoder, vectors[window.core_in_window])
        narrowed = torch.cat(self._narrowed)
        parts = chunks(pairs, self._words, head.shape.labels, narrowed.device)
        return torch.cat([head(narrowed[chunk.words], chunk).softmax(-1).mean(0) for chunk in parts])

    def _by_markers(self, head: MarkerHead, pairs: Pairs) -> torch.Tensor:
        encoder = self._relater.encoder
        encoder.model.eval()
        marked = marked_pairs(pairs, self._words, encoder.windower)
        starts = range(0, len(marked), _MARKED_PAIRS_AT_ONCE)
        return torch.cat([head(encoder, marked[start : start + _MARKED_PAIRS_AT_ONCE]).softmax(-1) for start in starts])


def vote_on_relations(readings: Sequence[Reading], document: Document) -> Document:
    """Return the document with the relations whose mean chance reaches the threshold."""
    chances: dict[Relation, float] = defaultdict(float)
    for reading in readings:
        for relation in reading.candidates(document):
            chances[replace(relation, score=None)] += (relation.score or 0.0) / len(readings)
    kept = (replace(relation, score=round(chance, 3)) for relation, chance in chances.items() if chance >= THRESHOLD)
    return replace(document, relations=tuple(kept))
