"""From several layers' word vectors to one for each reader."""

import numpy as np
import torch
from torch import nn


class LayerGroups(nn.Module):
    """Standardises each layer, and averages runs of neighbouring layers."""

    centre: torch.Tensor
    spread: torch.Tensor

    def __init__(self, layers: int, width: int, groups: int) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(layers, width))
        self.register_buffer("spread", torch.ones(layers, width))
        self._sizes = [len(group) for group in np.array_split(np.arange(layers), groups)]

    def standardise_by(self, vectors: torch.Tensor) -> None:
        """Scale inputs by a sample of them: encoders have a few components that dwarf all the others."""
        self.centre.copy_(vectors.mean(0))
        self.spread.copy_(vectors.std(0, correction=0).clamp(min=1e-3))

    def forward(self, vectors: torch.Tensor) -> list[torch.Tensor]:
        """Map (..., layers, width) to a (..., width) for each group."""
        groups = torch.addcmul(-self.centre / self.spread, vectors, 1 / self.spread).split(self._sizes, -2)
        return [group.mean(-2) if group.shape[-2] > 1 else group.squeeze(-2) for group in groups]
