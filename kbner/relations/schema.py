"""What a corpus shows that relations can be: between which labels, and how far apart."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from kbner.document import Document
from kbner.encoding.words import Words

# The furthest few relations would multiply the candidates many times over, and are seldom found anyway.
_SHARE_WITHIN_REACH = 0.985
_REACH_LIMITS = (20, 150)
_LEAST_TAILS_OF_AN_OPEN_TYPE = 3


@dataclass(frozen=True, slots=True)
class RelationType:
    name: str
    heads: Sequence[str]
    tails: Sequence[str]
    symmetric: bool = False


@dataclass(frozen=True, slots=True)
class RelationSchema:
    """`reach` is the most words that may lie between two related mentions."""

    labels: Sequence[str]
    types: Sequence[RelationType]
    reach: int

    @classmethod
    def learn(cls, documents: Iterable[tuple[Document, Words]]) -> Self | None:
        labels: set[str] = set()
        ends: dict[str, tuple[set[str], set[str]]] = defaultdict(lambda: (set(), set()))
        symmetric: set[str] = set()
        gaps = []
        for document, words in documents:
            mentions = {mention.id: mention for mention in document.mentions}
            labels.update(mention.label for mention in document.mentions)
            for relation in document.relations:
                head, tail = mentions[relation.head], mentions[relation.tail]
                ends[relation.type][0].add(head.label)
                ends[relation.type][1].add(tail.label)
                symmetric.update([relation.type] * relation.symmetric)
                spans = [words.covering(mention.start, mention.end) for mention in (head, tail)]
                gaps.append(max(first for first, _ in spans) - min(end for _, end in spans))
        if not gaps:
            return None
        types = [
            RelationType(name, sorted(heads | tails), sorted(heads | tails), True)
            if name in symmetric
            else RelationType(name, sorted(heads), _widened(tails, [other for _, other in ends.values()]))
            for name, (heads, tails) in sorted(ends.items())
        ]
        return cls(sorted(labels), types, int(np.clip(np.quantile(gaps, _SHARE_WITHIN_REACH), *_REACH_LIMITS)))

    @classmethod
    def from_json(cls, record: Mapping[str, Any]) -> Self:
        return cls(record["labels"], [RelationType(**item) for item in record["types"]], record["reach"])

    def allowed(self) -> NDArray[np.bool_]:
        """Return which types may join which labels, of shape (head labels, tail labels, types)."""
        heads = np.array([[label in kind.heads for kind in self.types] for label in self.labels])
        tails = np.array([[label in kind.tails for kind in self.types] for label in self.labels])
        return np.asarray(heads[:, None] & tails[None])


def _widened(tails: set[str], of_every_type: Sequence[set[str]]) -> list[str]:
    """A type with many tail labels has more than a small corpus shows, so it gets those of the types most like it."""
    alike = [other for other in of_every_type if 2 * len(other & tails) >= len(other)]
    return sorted(tails.union(*alike) if len(tails) >= _LEAST_TAILS_OF_AN_OPEN_TYPE else tails)
