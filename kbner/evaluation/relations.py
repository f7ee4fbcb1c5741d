"""Precision, recall and F1 of relations.

A relation is right when its type is and both of its mentions match, strictly or by overlap.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable

import numpy as np

from kbner.document import Document
from kbner.evaluation.scores import Counts, Scores

Place = tuple[str, int, int]
Arc = tuple[Place, Place]

_ROWS_AT_ONCE = 512


def score_relations(pairs: Iterable[tuple[Document, Document]], *, types: Collection[str] | None = None) -> Scores:
    """Score (gold, predicted) pairs of documents. Symmetric types get rows of their own, outside the overall one."""
    totals: dict[str, Counts] = defaultdict(Counts)
    all_symmetric: set[str] = set()
    for gold, predicted in pairs:
        symmetric = {relation.type for relation in gold.relations + predicted.relations if relation.symmetric}
        all_symmetric |= symmetric
        wanted, found = _arcs(gold, symmetric), _arcs(predicted, symmetric)
        for name in wanted.keys() | found.keys():
            if types is None or name in types:
                ours, theirs = wanted[name], found[name]
                totals[name] += Counts(len(ours), len(theirs), len(ours & theirs), _matched(ours, theirs))
    return Scores(dict(sorted(totals.items())), frozenset(all_symmetric))


def _arcs(document: Document, symmetric: Collection[str]) -> defaultdict[str, set[Arc]]:
    places = {mention.id: (mention.label, mention.start, mention.end) for mention in document.mentions}
    arcs = defaultdict(set)
    for relation in document.relations:
        head, tail = places[relation.head], places[relation.tail]
        arcs[relation.type].add((tail, head) if relation.type in symmetric and tail[1:] < head[1:] else (head, tail))
    return arcs


def _matched(gold: Collection[Arc], predicted: Collection[Arc]) -> int:
    """Return the size of a largest one-to-one matching of arcs whose mentions overlap and have the same labels."""
    from scipy.sparse import csr_array, vstack
    from scipy.sparse.csgraph import maximum_bipartite_matching

    if not gold or not predicted:
        return 0
    numbers: dict[str, int] = {}
    ours, theirs = (
        np.array([[(numbers.setdefault(label, len(numbers)), start, end) for label, start, end in arc] for arc in arcs])
        for arcs in (gold, predicted)
    )
    blocks = []
    for start in range(0, len(ours), _ROWS_AT_ONCE):
        some = ours[start : start + _ROWS_AT_ONCE, None]
        agree = (some[..., 0] == theirs[..., 0]) & (some[..., 1] < theirs[..., 2]) & (theirs[..., 1] < some[..., 2])
        blocks.append(csr_array(agree.all(-1)))
    return int((maximum_bipartite_matching(vstack(blocks, format="csr")) >= 0).sum())
