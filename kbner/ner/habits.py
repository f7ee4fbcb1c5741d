"""The habits of a corpus's annotators, which decoding follows. All are counted from the training documents."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import permutations
from statistics import fmean
from typing import Any, Self

from kbner.document import Document
from kbner.encoding.words import Words
from kbner.ner.repeats import learn_repeat_weights
from kbner.ner.trims import Trim, learn_trims

_RARE_SHARE = 0.02


@dataclass(frozen=True, slots=True)
class Habits:
    """`twins` are the pairs of labels that may share one span; with None, any may.

    A label is `never_adjacent` if one of its mentions hardly ever follows another with only a space between them.
    """

    repeat_weights: Mapping[str, float] = field(default_factory=dict)
    trims: Sequence[Trim] = ()
    twins: Sequence[tuple[str, str]] | None = None
    never_adjacent: Sequence[str] = ()

    @classmethod
    def learn(cls, documents: Sequence[tuple[Document, Words]]) -> Self:
        twins: set[tuple[str, ...]] = set()
        for document, words in documents:
            labels_at = defaultdict(set)
            for mention in document.mentions:
                labels_at[words.covering(mention.start, mention.end)].add(mention.label)
            twins.update(pair for labels in labels_at.values() for pair in permutations(labels, 2))
        pairs = [(first, second) for first, second in sorted(twins)]
        return cls(learn_repeat_weights(documents), learn_trims(documents), pairs, _never_adjacent(documents))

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
            sorted({label for habits in several for label in habits.never_adjacent}),
        )

    @classmethod
    def from_json(cls, record: Mapping[str, Any]) -> Self:
        trims = [(label, side, shared) for label, side, shared in record["trims"]]
        twins = [(first, second) for first, second in record["twins"]]
        return cls(dict(record["repeat_weights"]), trims, twins, list(record["never_adjacent"]))


def _never_adjacent(documents: Sequence[tuple[Document, Words]]) -> list[str]:
    mentions: Counter[str] = Counter()
    adjacent: Counter[str] = Counter()
    for document, words in documents:
        places = {(mention.label, *words.covering(mention.start, mention.end)) for mention in document.mentions}
        ends = {(label, end) for label, _, end in places}
        mentions.update(label for label, _, _ in places)
        adjacent.update(label for label, first, _ in places if (label, first) in ends and words.runs_on(first))
    return sorted(label for label, count in mentions.items() if adjacent[label] < _RARE_SHARE * count)
