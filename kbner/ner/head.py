"""The layers between an encoder's word vectors and the tag scores."""

from dataclasses import dataclass

import torch
from torch import nn

from kbner.ner.chain import OUTSIDE, TAG_COUNT

# A few dozen features stand beside hundreds of vector components, and would be learnt too slowly at their own size.
_FEATURE_GAIN = 5.0
_MIX_GAIN = 5.0
_WORD_DROPOUT = 0.05
_INITIAL_OUTSIDE_SCORE = 4.0


@dataclass(frozen=True, slots=True)
class HeadShape:
    layers: int
    vector_width: int
    features: int
    channels: int
    projection: int = 192
    hidden: int = 128


class Head(nn.Module):
    """A learnt mix of encoder layers, plus word features, through a BiLSTM to five scores per channel."""

    centre: torch.Tensor
    spread: torch.Tensor

    def __init__(self, shape: HeadShape, dropout: float = 0.0) -> None:
        super().__init__()
        self.shape, self._dropout = shape, dropout
        self.register_buffer("centre", torch.zeros(shape.layers, shape.vector_width))
        self.register_buffer("spread", torch.ones(shape.layers, shape.vector_width))
        self.mix = nn.Parameter(torch.zeros(shape.layers, 1))
        self.from_vectors = nn.Linear(shape.vector_width, shape.projection)
        self.from_features = nn.Linear(shape.features, shape.projection)
        self.lstm = nn.LSTM(shape.projection, shape.hidden, bidirectional=True, batch_first=True)
        self.to_scores = nn.Linear(2 * shape.hidden, shape.channels * TAG_COUNT)
        self.to_scores.bias.data.view(-1, TAG_COUNT)[:, OUTSIDE] += _INITIAL_OUTSIDE_SCORE

    def standardise_by(self, vectors: torch.Tensor) -> None:
        """Scale inputs by a sample of them: encoders have a few components that dwarf all the others."""
        self.centre.copy_(vectors.mean(0))
        self.spread.copy_(vectors.std(0, correction=0).clamp(min=1e-3))

    def forward(self, vectors: torch.Tensor, features: torch.Tensor) -> torch.Tensor:
        """Map (rows, words, layers, width) and (rows, words, features) to (rows, words, channels, tags)."""
        weights = (_MIX_GAIN * self.mix).softmax(0) / self.spread
        mixed = (vectors * weights).sum(2) - (self.centre * weights).sum(0)
        if self.training:
            mixed = mixed * (torch.rand_like(mixed[:, :, :1]) > _WORD_DROPOUT)
        inputs = self.from_vectors(self._drop(mixed)) + self.from_features(_FEATURE_GAIN * features)
        states, _ = self.lstm(self._drop(inputs))
        scores: torch.Tensor = self.to_scores(self._drop(states))
        return scores.float().reshape(*scores.shape[:2], -1, TAG_COUNT)

    def _drop(self, values: torch.Tensor) -> torch.Tensor:
        """Drop the same components along a whole row, which takes far fewer random numbers than plain dropout."""
        if not self.training:
            return values
        return values * nn.functional.dropout(torch.ones_like(values[:, :1]), self._dropout)
