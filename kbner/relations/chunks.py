"""A document's candidate pairs in chunks, which bound what the pair classifier reads at once."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kbner.encoding.words import Indices, Words
from kbner.relations.pair_features import pair_features
from kbner.relations.pairs import Pairs

HEADS_PER_CHUNK = 48
_WORDS_PER_CHUNK = 600
_CONTEXT_WORDS = 4


class PairInputs(NamedTuple):
    """`tags` marks each word with the labels that cover it, and with whether a mention starts there.

    `spans` is (pairs, head or tail, first or end), `labels` is (pairs, head or tail), and pairs with one head share a
    number in `rivals`.
    """

    tags: NDArray[np.bool_]
    spans: Indices
    labels: Indices
    rivals: Indices
    features: NDArray[np.float32]
    allowed: NDArray[np.bool_]


@dataclass(frozen=True, slots=True)
class Chunk:
    """All the pairs of some neighbouring heads. Positions in `inputs` count from the start of `words`."""

    rows: slice
    words: slice
    inputs: PairInputs


def chunks(pairs: Pairs, words: Words, label_count: int) -> Iterator[Chunk]:
    if not len(pairs):
        return
    features = pair_features(pairs, words, label_count)
    tags = np.zeros((len(words), label_count + 1), dtype=bool)
    for label, first, end in zip(pairs.labels.tolist(), pairs.firsts.tolist(), pairs.ends.tolist(), strict=True):
        tags[first:end, label] = tags[first, -1] = True
    start = 0
    while start < len(pairs):
        head = pairs.heads[start]
        limit = min(head + HEADS_PER_CHUNK, pairs.firsts.searchsorted(pairs.firsts[head] + _WORDS_PER_CHUNK))
        rows = slice(start, start := int(pairs.heads.searchsorted(limit)))
        members = np.column_stack([pairs.heads[rows], pairs.tails[rows]])
        spans = np.stack([pairs.firsts[members], pairs.ends[members]], -1)
        span = slice(max(int(spans.min()) - _CONTEXT_WORDS, 0), min(int(spans.max()) + _CONTEXT_WORDS, len(words)))
        placing = (spans - span.start, pairs.labels[members], members[:, 0] - head)
        yield Chunk(rows, span, PairInputs(tags[span], *placing, features[rows], pairs.allowed[rows]))
