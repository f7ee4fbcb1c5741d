"""How two mentions lie: their distance, what stands between them, and which rivals are nearer."""

import re

import numpy as np
from numpy.typing import NDArray

from kbner.corpus.sentences import sentence_spans
from kbner.encoding.words import Indices, Words
from kbner.relations.pairs import Pairs

_GAP_LIMITS = (0, 1, 2, 3, 5, 8, 12, 20, 40)
_COUNT_LIMITS = (0, 1, 3)
_MARKS = (("(", "["), (")", "]"), (",",), (";",), (":",))


def pair_features(pairs: Pairs, words: Words, label_count: int) -> NDArray[np.float32]:
    """Return an array of shape (pairs, features)."""
    heads, tails, firsts, ends = pairs.heads, pairs.tails, pairs.firsts, pairs.ends
    left, right = np.minimum(heads, tails), np.maximum(heads, tails)
    gap_start, gap_end = np.minimum(ends[left], firsts[right]), firsts[right]
    gap = firsts[right] - ends[left]

    def in_gap(flags: NDArray[np.bool_], closed: int = 0) -> Indices:
        totals = np.concatenate([[0], flags.cumsum()])
        return np.asarray(totals[gap_end + closed] - totals[gap_start])

    def starts_at(offsets: list[int]) -> NDArray[np.bool_]:
        return np.bincount(words.starts.searchsorted(offsets), minlength=len(words) + 1)[: len(words)] > 0

    covered = np.cumsum(np.bincount(firsts, minlength=len(words) + 1) - np.bincount(ends, minlength=len(words) + 1)) > 0
    free = ~covered[:-1]
    plain = np.array([word[0].isalnum() for word in words.strings], dtype=bool)
    marks = [in_gap(free & np.array([word in group for word in words.strings], dtype=bool)) for group in _MARKS]
    sentences = in_gap(starts_at([start for start, _ in sentence_spans(words.text)]), 1)
    lines = in_gap(starts_at([match.start() for match in re.finditer("\n", words.text)]), 1)

    by_label = np.concatenate([np.zeros((1, label_count)), np.eye(label_count)[pairs.labels].cumsum(0)])
    between = by_label[right] - by_label[left + 1]
    rows = np.arange(len(pairs))
    counts = [
        in_gap(free & plain),
        sentences,
        lines,
        *marks,
        right - left - 1,
        between[rows, pairs.labels[heads]],
        between[rows, pairs.labels[tails]],
        _rank(heads, np.abs(gap)),
        _rank(tails, np.abs(gap)),
    ]
    texts = np.unique([mention.text.lower() for mention in pairs.mentions], return_inverse=True)[1]
    placing = np.column_stack(
        [
            np.ones(len(pairs)),
            gap < 0,
            (gap < 0) & (ends[left] >= ends[right]),
            *(gap <= limit for limit in _GAP_LIMITS),
            np.log1p(np.maximum(gap, 0)) / 3,
            marks[0] > marks[1],
            marks[0] < marks[1],
            texts[heads] == texts[tails],
            *(count <= limit for count in counts for limit in _COUNT_LIMITS),
            between > 0,
        ]
    ).astype(np.float32)
    forward = (heads < tails)[:, None]
    # Given once as they are and once signed, so that a feature can mean the same either way round, or not.
    return np.concatenate([placing, np.where(forward, placing, -placing)], axis=1)


def _rank(groups: Indices, distances: Indices) -> Indices:
    """Count, for each pair, the nearer pairs that share its mention."""
    order = np.lexsort((distances, groups))
    ranks = np.empty_like(order)
    ranks[order] = np.arange(len(order)) - groups[order].searchsorted(groups[order])
    return ranks
