"""Typed markers: each pair's stretch of text, with a token on both sides of each of its two mentions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kbner.encoding.windows import Windower
from kbner.encoding.words import Indices, Words
from kbner.relations.pairs import Pairs

# An opening and a closing marker for the head, and the same for the tail.
MARKERS_PER_LABEL = 4
_CONTEXT_TOKENS = 24


@dataclass(frozen=True, slots=True)
class MarkedPair:
    """Token ids, in which marker m is written -1 - m, and where the head's and the tail's opening markers are."""

    ids: Indices
    openings: tuple[int, int]
    allowed: np.ndarray


def marked_pairs(pairs: Pairs, words: Words, windower: Windower) -> list[MarkedPair]:
    ids, first_pieces, end_pieces = windower.pieces(words)
    starts, ends = first_pieces[pairs.firsts], end_pieces[pairs.ends - 1]
    room = windower.capacity - MARKERS_PER_LABEL
    marked = []
    for head, tail, allowed in zip(pairs.heads, pairs.tails, pairs.allowed, strict=True):
        edges = np.array([starts[head], ends[head], starts[tail], ends[tail]])
        markers = -1 - (MARKERS_PER_LABEL * pairs.labels[[head, head, tail, tail]] + np.arange(MARKERS_PER_LABEL))
        near = np.arange(max(edges.min() - _CONTEXT_TOKENS, 0), min(edges.max() + _CONTEXT_TOKENS, len(ids)))
        # Where the stretch is too long for the encoder, the tokens furthest from any marker go.
        kept = np.sort(near[np.abs(near[:, None] + 0.5 - edges).min(1).argsort(kind="stable")[:room]])
        framed = windower.framed(np.insert(ids[kept], kept.searchsorted(edges), markers))
        head_at, tail_at = (int((framed == marker).argmax()) for marker in markers[::2])
        marked.append(MarkedPair(framed, (head_at, tail_at), allowed))
    return marked


def marker_inputs(batch: Sequence[MarkedPair]) -> tuple[NDArray[Any], ...]:
    """Return the padded ids, which of them are not padding, the openings and the allowed types."""
    lengths = np.array([[len(pair.ids)] for pair in batch])
    present = np.arange(lengths.max()) < lengths
    ids = np.zeros(present.shape, dtype=np.int64)
    ids[present] = np.concatenate([pair.ids for pair in batch])
    return ids, present, np.array([pair.openings for pair in batch]), np.stack([pair.allowed for pair in batch])
