"""The default relation classifier. It reads the word vectors that the tagger's encoder has already made."""

from dataclasses import dataclass

import torch
from torch import nn

from kbner.encoding.layer_groups import LayerGroups
from kbner.encoding.network import TorchNetwork
from kbner.relations.chunks import HEADS_PER_CHUNK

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


class PairHead(TorchNetwork):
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

    def forward(self, narrowed: torch.Tensor, *inputs: torch.Tensor) -> torch.Tensor:
        """Return scores of shape (readers, pairs, 1 + types), given `narrow`'s result and a chunk's `PairInputs`."""
        *read, allowed = inputs
        scores = [reader(narrowed[:, index], *read) for index, reader in enumerate(self.readers)]
        return torch.stack(scores).masked_fill(~allowed, _IMPOSSIBLE)

    def chances(self, narrowed: torch.Tensor, *inputs: torch.Tensor) -> torch.Tensor:
        return self.forward(narrowed, *inputs).softmax(-1).mean(0)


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

    def forward(
        self,
        words: torch.Tensor,
        tags: torch.Tensor,
        spans: torch.Tensor,
        labels: torch.Tensor,
        rivals: torch.Tensor,
        features: torch.Tensor,
    ) -> torch.Tensor:
        inputs = self.dropout(words + self.from_tags(_TAG_GAIN * tags.float()))
        states = self.dropout(self.lstm(inputs[None])[0][0])
        firsts, ends = spans[:, :, 0], spans[:, :, 1]
        totals = nn.functional.pad(states.cumsum(0), (0, 0, 1, 0))

        # index_select rather than indexing: its gradient is the same from run to run on any number of threads.
        def mean(first: torch.Tensor, end: torch.Tensor) -> torch.Tensor:
            return (totals.index_select(0, end) - totals.index_select(0, first)) / (end - first).clamp(min=1)[:, None]

        edges = states.index_select(0, torch.cat([firsts, ends - 1], 1).flatten()).view(-1, 4 * states.shape[1])
        head, tail = mean(firsts[:, 0], ends[:, 0]), mean(firsts[:, 1], ends[:, 1])
        gap_end = firsts.amax(1)
        between = mean(ends.amin(1).minimum(gap_end), gap_end)
        pairs = (
            self.from_words(torch.cat([edges, head * tail, head - tail, between], 1))
            + self.from_labels(labels + labels.new_tensor([0, self._label_count])).sum(1)
            + self.from_features(features)
        )
        pairs = self.dropout(pairs.relu())
        # A version belongs to one tool, so each pair is told of the strongest signs among its head's pairs.
        strongest = pairs.new_zeros(HEADS_PER_CHUNK, pairs.shape[1])
        strongest = strongest.scatter_reduce(0, rivals[:, None].expand_as(pairs), pairs, "amax")
        pairs = pairs + self.among_rivals(torch.cat([pairs, strongest.index_select(0, rivals)], 1)).relu()
        scores: torch.Tensor = self.to_scores(pairs)
        return scores
