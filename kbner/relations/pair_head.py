"""The default relation classifier. It reads the word vectors that the tagger's encoder has already made."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import nn

from kbner.encoding.layer_groups import LayerGroups
from kbner.encoding.words import Words
from kbner.relations.pair_features import pair_features
from kbner.relations.pairs import Pairs

_HEADS_PER_CHUNK = 48
_WORDS_PER_CHUNK = 600
_CONTEXT_WORDS = 4
_IMPOSSIBLE = -1e4
# Labels and layout decide most relations, so they start out louder than the vectors.
_TAG_GAIN, _VECTOR_GAIN = 4.0, 0.7
_DROPOUT, _VECTOR_DROPOUT = 0.2, 0.4
_INITIAL_NO_RELATION_SCORE = 4.0


@dataclass(frozen=True, slots=True)
class PairHeadShape:
    layers: int
    vector_width: int
    labels: int
    types: int
    features: int
    readers: int
    word_width: int = 64
    hidden: int = 128


@dataclass(frozen=True, slots=True)
class Chunk:
    """All the pairs of some neighbouring heads, with positions counted from the start of `words`.

    `tags` marks each word with the labels that cover it and with whether a mention starts there. `spans` is (pairs,
    head or tail, first or end), `labels` is (pairs, head or tail), and pairs with one head share a number in `rivals`.
    """

    rows: slice
    words: slice
    tags: torch.Tensor
    spans: torch.Tensor
    labels: torch.Tensor
    rivals: torch.Tensor
    features: torch.Tensor
    allowed: torch.Tensor


def chunks(pairs: Pairs, words: Words, label_count: int, device: torch.device) -> Iterator[Chunk]:
    if not len(pairs):
        return
    features = pair_features(pairs, words, label_count)
    tags = np.zeros((len(words), label_count + 1), dtype=bool)
    for label, first, end in zip(pairs.labels, pairs.firsts, pairs.ends, strict=True):
        tags[first:end, label] = tags[first, -1] = True
    start = 0
    while start < len(pairs):
        head = pairs.heads[start]
        limit = min(head + _HEADS_PER_CHUNK, pairs.firsts.searchsorted(pairs.firsts[head] + _WORDS_PER_CHUNK))
        rows = slice(start, start := int(pairs.heads.searchsorted(limit)))
        members = np.column_stack([pairs.heads[rows], pairs.tails[rows]])
        spans = np.stack([pairs.firsts[members], pairs.ends[members]], -1)
        span = slice(max(int(spans.min()) - _CONTEXT_WORDS, 0), min(int(spans.max()) + _CONTEXT_WORDS, len(words)))
        arrays = (tags[span], spans - span.start, pairs.labels[members], members[:, 0] - head, features[rows])
        yield Chunk(rows, span, *(torch.from_numpy(array).to(device) for array in (*arrays, pairs.allowed[rows])))


class PairHead(nn.Module):
    """Several readers, each of its own layers of the encoder, as in the mention head."""

    def __init__(self, shape: PairHeadShape) -> None:
        super().__init__()
        self.shape = shape
        self.layer_groups = LayerGroups(shape.layers, shape.vector_width, shape.readers)
        self.from_vectors = nn.ModuleList(nn.Linear(shape.vector_width, shape.word_width) for _ in range(shape.readers))
        self.readers = nn.ModuleList(_Reader(shape) for _ in range(shape.readers))

    def narrow(self, vectors: torch.Tensor) -> torch.Tensor:
        """Reduce (words, layers, width) to the little that is kept of each word until its mentions are known."""
        narrowed = [
            project(group * nn.functional.dropout(torch.ones_like(group[:1]), _VECTOR_DROPOUT, self.training))
            for project, group in zip(self.from_vectors, self.layer_groups(vectors), strict=True)
        ]
        return _VECTOR_GAIN * torch.stack(narrowed, 1)

    def forward(self, narrowed: torch.Tensor, chunk: Chunk) -> torch.Tensor:
        """Return scores of shape (readers, pairs, 1 + types), given `narrow`'s result for the chunk's words."""
        scores = [reader(words, chunk) for reader, words in zip(self.readers, narrowed.unbind(1), strict=True)]
        return torch.stack(scores).masked_fill(~chunk.allowed, _IMPOSSIBLE)


class _Reader(nn.Module):
    """Scores each pair from its two mentions, the words between them, how they lie, and its head's other pairs."""

    def __init__(self, shape: PairHeadShape) -> None:
        super().__init__()
        width, hidden = shape.word_width, shape.hidden
        self._label_count = shape.labels
        self.from_tags = nn.Linear(shape.labels + 1, width)
        self.lstm = nn.LSTM(width, width // 2, bidirectional=True, batch_first=True)
        self.from_words = nn.Linear(7 * width, hidden)
        self.from_labels = nn.Embedding(2 * shape.labels, hidden)
        self.from_features = nn.Linear(shape.features, hidden)
        self.among_rivals = nn.Linear(2 * hidden, hidden)
        self.to_scores = nn.Linear(hidden, 1 + shape.types)
        self.dropout = nn.Dropout(_DROPOUT)
        nn.init.normal_(self.from_labels.weight, std=0.3)
        self.to_scores.bias.data[0] += _INITIAL_NO_RELATION_SCORE

    def forward(self, words: torch.Tensor, chunk: Chunk) -> torch.Tensor:
        inputs = self.dropout(words + self.from_tags(_TAG_GAIN * chunk.tags))
        states = self.dropout(self.lstm(inputs[None])[0][0])
        firsts, ends = chunk.spans.unbind(-1)
        totals = nn.functional.pad(states.cumsum(0), (0, 0, 1, 0))

        # index_select rather than indexing: its gradient is the same from run to run on any number of threads.
        def mean(first: torch.Tensor, end: torch.Tensor) -> torch.Tensor:
            return (totals.index_select(0, end) - totals.index_select(0, first)) / (end - first).clamp(min=1)[:, None]

        edges = states.index_select(0, torch.cat([firsts, ends - 1], 1).flatten()).view(len(firsts), -1)
        head, tail = mean(firsts[:, 0], ends[:, 0]), mean(firsts[:, 1], ends[:, 1])
        gap_end = firsts.amax(1)
        between = mean(ends.amin(1).minimum(gap_end), gap_end)
        pairs = (
            self.from_words(torch.cat([edges, head * tail, head - tail, between], 1))
            + self.from_labels(chunk.labels + chunk.labels.new_tensor([0, self._label_count])).sum(1)
            + self.from_features(chunk.features.float())
        )
        pairs = self.dropout(pairs.relu())
        # A version belongs to one tool, so each pair is told of the strongest signs among its head's pairs.
        strongest = pairs.new_zeros(_HEADS_PER_CHUNK, pairs.shape[1])
        strongest = strongest.scatter_reduce(0, chunk.rivals[:, None].expand_as(pairs), pairs, "amax")
        pairs = pairs + self.among_rivals(torch.cat([pairs, strongest.index_select(0, chunk.rivals)], 1)).relu()
        scores: torch.Tensor = self.to_scores(pairs)
        return scores
