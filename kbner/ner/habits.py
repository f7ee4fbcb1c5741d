"""The habits of a corpus's annotators, which decoding follows. All are counted from the training documents."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import permutations
from statistics import fmean
from typing import Any, Self

from kbner.document import Document
from kbner.encoding.words import Words
from kbner.ner.repeats import learn_repeat_weights
from kbner.ner.trims import Trim, learn_trims


@dataclass(frozen=True, slots=True)
class Habits:
    """`twins` are the pairs of labels that may share one span; with None, any may."""

    repeat_weights: Mapping[str, float] = field(default_factory=dict)
    trims: Sequence[Trim] = ()
    twins: Sequence[tuple[str, str]] | None = None

    @classmethod
    def learn(cls, documents: Sequence[tuple[Document, Words]]) -> Self:
        twins: set[tuple[str, ...]] = set()
        for document, words in documents:
            labels_at = defaultdict(set)
            for mention in document.mentions:
                labels_at[words.covering(mention.start, mention.end)].add(mention.label)
            twins.update(pair for labels in labels_at.values() for pair in permutations(labels, 2))
        return cls(learn_repeat_weights(documents), learn_trims(documents), [(a, b) for a, b in sorted(twins)])

    @classmethod
    def merge(cls, several: Sequence[Self]) -> Self:
        weights = defaultdict(list)
        for habits in several:
            for label, weight in habits.repeat_weights.items():
                weights[label].append(weight)
        return cls(
            {label: fmean(each) for label, each in sorted(weights.items())},
            sorted({trim for habits in several for trim in habits.trims}),
            sorted({pair for habits in several for pair in habits.twins or ()}),
        )

    @classmethod
    def from_json(cls, record: Mapping[str, Any]) -> Self:
        trims = [(label, side, shared) for label, side, shared in record["trims"]]
        return cls(dict(record["repeat_weights"]), trims, [(first, second) for first, second in record["twins"]])
