"""The layers between sentence vectors and zone scores."""

from dataclasses import dataclass

import torch
from torch import nn

from kbner.encoding.layer_groups import LayerGroups
from kbner.zones.features import FEATURE_COUNT
from kbner.zones.sentence_vectors import POOLINGS

# A few dozen features stand beside hundreds of vector components, and would be learnt too slowly at their own size.
_FEATURE_GAIN = 5.0
_DROPOUT = 0.3


@dataclass(frozen=True, slots=True)
class ZoneHeadShape:
    """`outputs` counts the zones of every task: each task has its own rows of the last layer, and shares the rest."""

    layers: int
    vector_width: int
    outputs: int
    context: bool
    reads_headings: bool
    projection: int = 192
    hidden: int = 96


class ZoneHead(nn.Module):
    """A reader for each of the encoder's layers. They err differently, so their vote beats any one."""

    def __init__(self, shape: ZoneHeadShape) -> None:
        super().__init__()
        self.shape = shape
        self.layer_groups = LayerGroups(shape.layers, POOLINGS * shape.vector_width, shape.layers)
        self.readers = nn.ModuleList(_Reader(shape) for _ in range(shape.layers))

    def forward(self, vectors: torch.Tensor, features: torch.Tensor, present: torch.Tensor) -> torch.Tensor:
        """Map rows of consecutive sentences, padded where not `present`, to (readers, rows, sentences, outputs)."""
        features = _FEATURE_GAIN * features
        pairs = zip(self.readers, self.layer_groups(vectors), strict=True)
        return torch.stack([reader(group, features, present) for reader, group in pairs]).float()


class _Reader(nn.Module):
    """Scores a sentence from its own vector and, through a BiLSTM, from those around it."""

    def __init__(self, shape: ZoneHeadShape) -> None:
        super().__init__()
        self.from_vectors = nn.Linear(POOLINGS * shape.vector_width, shape.projection)
        self.from_features = nn.Linear(FEATURE_COUNT, shape.projection)
        self.lstm = (
            nn.LSTM(shape.projection, shape.hidden, bidirectional=True, batch_first=True) if shape.context else None
        )
        self.to_scores = nn.Linear(shape.projection + 2 * shape.hidden * shape.context, shape.outputs)

    def forward(self, vectors: torch.Tensor, features: torch.Tensor, present: torch.Tensor) -> torch.Tensor:
        own = nn.functional.gelu(self.from_vectors(self._drop(vectors)) + self.from_features(features))
        states = own * present[..., None]
        if self.lstm:
            states = torch.cat([states, self.lstm(self._drop(states))[0]], -1)
        scores: torch.Tensor = self.to_scores(self._drop(states))
        return scores

    def _drop(self, values: torch.Tensor) -> torch.Tensor:
        """Drop the same components along a whole row, which takes far fewer random numbers than plain dropout."""
        return values * nn.functional.dropout(torch.ones_like(values[:, :1]), _DROPOUT) if self.training else values
