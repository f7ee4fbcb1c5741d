"""The layers between an encoder's word vectors and the tag scores."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import nn

from kbner.encoding.layer_groups import LayerGroups
from kbner.encoding.network import TorchNetwork
from kbner.ner.chain import OUTSIDE, TAG_COUNT

# A few dozen features stand beside hundreds of vector components, and would be learnt too slowly at their own size.
_FEATURE_GAIN = 5.0
_WORD_DROPOUT = 0.05
_INITIAL_OUTSIDE_SCORE = 4.0


@dataclass(frozen=True, slots=True)
class HeadShape:
    layers: int
    vector_width: int
    features: int
    channels: int
    readers: int
    projection: int = 192
    hidden: int = 128


class Head(TorchNetwork):
    """Several readers, each of its own layers of the encoder. They err differently, so their vote beats any one."""

    def __init__(self, shape: HeadShape, dropout: float = 0.0) -> None:
        super().__init__()
        self.shape = shape
        self.layer_groups = LayerGroups(shape.layers, shape.vector_width, shape.readers)
        self.readers = nn.ModuleList(_Reader(shape, dropout) for _ in range(shape.readers))

    def forward(self, vectors: torch.Tensor, features: torch.Tensor) -> torch.Tensor:
        """Map (rows, words, layers, width) and (rows, words, features) to (rows, words, readers x channels, tags)."""
        return self.read(self.layer_groups(vectors), features)

    def read(self, groups: Sequence[torch.Tensor], features: torch.Tensor) -> torch.Tensor:
        features = _FEATURE_GAIN * features
        scores = torch.cat([reader(group, features) for reader, group in zip(self.readers, groups, strict=True)], -1)
        return scores.float().reshape(*scores.shape[:2], -1, TAG_COUNT)


class _Reader(nn.Module):
    """Word vectors and word features, through a BiLSTM, to five scores for each channel."""

    def __init__(self, shape: HeadShape, dropout: float) -> None:
        super().__init__()
        self._dropout = dropout
        self.from_vectors = nn.Linear(shape.vector_width, shape.projection)
        self.from_features = nn.Linear(shape.features, shape.projection)
        self.lstm = nn.LSTM(shape.projection, shape.hidden, bidirectional=True, batch_first=True)
        self.to_scores = nn.Linear(2 * shape.hidden, shape.channels * TAG_COUNT)
        self.to_scores.bias.data.view(-1, TAG_COUNT)[:, OUTSIDE] += _INITIAL_OUTSIDE_SCORE

    def forward(self, vectors: torch.Tensor, features: torch.Tensor) -> torch.Tensor:
        words = self.from_vectors(self._drop(vectors))
        if self.training:
            words = words * (torch.rand_like(words[:, :, :1]) > _WORD_DROPOUT)
        states, _ = self.lstm(self._drop(words + self.from_features(features)))
        scores: torch.Tensor = self.to_scores(self._drop(states))
        return scores

    def _drop(self, values: torch.Tensor) -> torch.Tensor:
        """Drop the same components along a whole row, which takes far fewer random numbers than plain dropout."""
        if not self.training:
            return values
        return values * nn.functional.dropout(torch.ones_like(values[:, :1]), self._dropout)
