"""Preparing an encoder for int8. A few huge activations would otherwise set the scale, and flatten all the others."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import torch
from torch import nn

from kbner.encoding.encoder import Encoder
from kbner.encoding.windows import Window


@contextmanager
def outliers_tamed(encoder: Encoder, sample: Sequence[Window]) -> Iterator[None]:
    """Swap the linear layers for ones that compute the same, but whose matrix products get inputs of an even size."""
    places = [
        (parent, name, layer)
        for parent in encoder.model.modules()
        for name, layer in parent.named_children()
        if isinstance(layer, nn.Linear)
    ]
    peaks = {layer: torch.zeros(layer.in_features) for _, _, layer in places}

    def note(layer: nn.Linear, inputs: tuple[torch.Tensor, ...]) -> None:
        peaks[layer] = peaks[layer].maximum(inputs[0].abs().flatten(0, -2).amax(0))

    hooks = [layer.register_forward_pre_hook(note) for layer in peaks]
    list(encoder.encode(sample))
    for hook in hooks:
        hook.remove()
    for parent, name, layer in places:
        # Inside a feed-forward block it is some tokens that stand out; everywhere else, some components.
        is_wide = layer.in_features > encoder.vector_shape[1]
        setattr(parent, name, _EvenTokens(layer) if is_wide else _EvenComponents(layer, peaks[layer]))
    try:
        yield
    finally:
        for parent, name, layer in places:
            setattr(parent, name, layer)


class _EvenTokens(nn.Module):
    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self.weight, self.bias = layer.weight, layer.bias

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        peak = inputs.amax(-1, keepdim=True).clamp(min=1)
        outputs = nn.functional.linear(inputs * (1 / peak), self.weight) * peak
        return outputs if self.bias is None else outputs + self.bias


class _EvenComponents(nn.Module):
    """Moves half of each large component's excess, on a log scale, from the inputs into the weights."""

    def __init__(self, layer: nn.Linear, peaks: torch.Tensor) -> None:
        super().__init__()
        scale = (peaks / peaks.median().clamp(min=1e-6)).clamp(min=1).sqrt()
        self.shrink, self.weight, self.bias = nn.Buffer(1 / scale), nn.Buffer(layer.weight.detach() * scale), layer.bias

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        return nn.functional.linear(inputs * self.shrink, self.weight, self.bias)
