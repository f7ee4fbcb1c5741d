"""Candidate pairs of mentions, and the way from their probabilities to relations."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from kbner.document import Document, Mention, Relation
from kbner.encoding.words import Indices, Words
from kbner.relations.schema import RelationSchema

# However dense the mentions, each is paired with no more than this many on either side.
_MAX_NEIGHBOURS = 24
_NEGLIGIBLE = 0.01
NO_RELATION = 0


@dataclass(frozen=True, slots=True)
class Pairs:
    """A document's mentions in reading order, and the (head, tail) pairs of them that a schema allows, by head.

    `firsts` and `ends` are word positions. `allowed` is (pairs, 1 + types); its first column is for no relation.
    """

    mentions: Sequence[Mention]
    labels: Indices
    firsts: Indices
    ends: Indices
    heads: Indices
    tails: Indices
    allowed: NDArray[np.bool_]

    @classmethod
    def of(cls, document: Document, words: Words, schema: RelationSchema) -> Self:
        label_numbers = {label: number for number, label in enumerate(schema.labels)}
        placed = [(*words.covering(m.start, m.end), m) for m in document.mentions if m.label in label_numbers]
        placed = sorted((item for item in placed if item[0] < item[1]), key=lambda p: (p[0], -p[1], p[2].label))
        mentions = [mention for _, _, mention in placed]
        firsts, ends = np.array([item[:2] for item in placed], dtype=np.int64).reshape(-1, 2).T
        labels = np.array([label_numbers[mention.label] for mention in mentions], dtype=np.int64)

        steps = np.delete(np.arange(-_MAX_NEIGHBOURS, _MAX_NEIGHBOURS + 1), _MAX_NEIGHBOURS)
        heads = np.repeat(np.arange(len(mentions)), len(steps))
        tails = heads + np.tile(steps, len(mentions))
        exists = (tails >= 0) & (tails < len(mentions))
        heads, tails = heads[exists], tails[exists]
        gaps = np.maximum(firsts[heads], firsts[tails]) - np.minimum(ends[heads], ends[tails])
        allowed = schema.allowed()[labels[heads], labels[tails]]
        # A symmetric relation is asked about once, in reading order.
        allowed &= ~np.outer(heads > tails, [kind.symmetric for kind in schema.types])
        kept = allowed.any(1) & (gaps <= schema.reach)
        return cls(mentions, labels, firsts, ends, heads[kept], tails[kept], np.insert(allowed[kept], 0, True, axis=1))

    def __len__(self) -> int:
        return len(self.heads)

    def targets(
        self, relations: Sequence[Relation], schema: RelationSchema, *, soft: bool = False
    ) -> NDArray[np.float32]:
        """Return each pair's gold distribution over `allowed`'s columns. A pair with two types gives half to each.

        With `soft`, a relation is only as likely as its score.
        """
        position = {mention.id: index for index, mention in enumerate(self.mentions)}
        row = {pair: index for index, pair in enumerate(zip(self.heads.tolist(), self.tails.tolist(), strict=True))}
        columns = {kind.name: (number, kind.symmetric) for number, kind in enumerate(schema.types, 1)}
        targets = np.zeros(self.allowed.shape, dtype=np.float32)
        for relation in relations:
            column, symmetric = columns[relation.type]
            head, tail = position.get(relation.head, -1), position.get(relation.tail, -1)
            if (pair := (tail, head) if symmetric and head > tail else (head, tail)) in row:
                targets[row[pair], column] = relation.score if soft else 1
        targets[:, NO_RELATION] = np.maximum(1 - targets.sum(1), 0)
        return np.asarray(targets / targets.sum(1, keepdims=True))

    def relations(self, probabilities: NDArray[np.float32], schema: RelationSchema) -> tuple[Relation, ...]:
        """Return the relations that are not negligible. Their scores allow for the doubt about their two mentions."""
        sure = np.array([1.0 if mention.score is None else mention.score for mention in self.mentions])
        scores = probabilities[:, 1:] * np.sqrt(sure[self.heads] * sure[self.tails])[:, None]
        return tuple(
            Relation(
                schema.types[kind].name,
                self.mentions[self.heads[pair]].id,
                self.mentions[self.tails[pair]].id,
                float(scores[pair, kind]),
                schema.types[kind].symmetric,
            )
            for pair, kind in zip(*np.nonzero(scores >= _NEGLIGIBLE), strict=True)
        )
