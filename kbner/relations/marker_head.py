"""The typed-marker classifier: an encoder of its own reads each pair again, with markers around the two mentions."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import nn

from kbner.encoding.encoder import Encoder
from kbner.encoding.network import TorchNetwork
from kbner.relations.markers import MARKERS_PER_LABEL

_IMPOSSIBLE = -1e4


@dataclass(frozen=True, slots=True)
class MarkerHeadShape:
    width: int
    labels: int
    types: int


class MarkerHead(TorchNetwork):
    """The markers' embeddings, and a classifier over the encoder's states at the two opening markers."""

    def __init__(self, shape: MarkerHeadShape, encoder: Encoder) -> None:
        super().__init__()
        self.shape, self._encoder = shape, encoder
        self.markers = nn.Embedding(MARKERS_PER_LABEL * shape.labels, shape.width)
        self.classifier = nn.Sequential(
            nn.Linear(2 * shape.width, shape.width), nn.GELU(), nn.Dropout(0.1), nn.Linear(shape.width, 1 + shape.types)
        )

    @torch.no_grad()
    def start_from(self, labels: Sequence[str]) -> None:
        """Start each marker as its label's name plus a punctuation mark, which the encoder can already read."""
        table = self._encoder.model.get_input_embeddings().weight
        for index, marker in enumerate(self.markers.weight):
            parts = (labels[index // MARKERS_PER_LABEL], "[]{}"[index % MARKERS_PER_LABEL])
            marker.copy_(
                sum(table[self._encoder.tokenizer(part, add_special_tokens=False).input_ids].mean(0) for part in parts)
            )

    def forward(
        self, ids: torch.Tensor, present: torch.Tensor, openings: torch.Tensor, allowed: torch.Tensor
    ) -> torch.Tensor:
        """Return scores of shape (pairs, 1 + types), given `marker_inputs`."""
        model = self._encoder.model.train(self.training)
        tokens = model.get_input_embeddings()(ids.clamp(min=0))
        embeddings = torch.where(ids[..., None] < 0, self.markers((-1 - ids).clamp(min=0)), tokens)
        with self._encoder.device.autocast():
            states = model(inputs_embeds=embeddings, attention_mask=present).last_hidden_state
        at_openings = states.float().gather(1, openings[..., None].expand(-1, -1, self.shape.width))
        scores: torch.Tensor = self.classifier(at_openings.flatten(1))
        return scores.masked_fill(~allowed, _IMPOSSIBLE)

    def chances(self, *inputs: torch.Tensor) -> torch.Tensor:
        return self.forward(*inputs).softmax(-1)
