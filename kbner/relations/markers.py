"""The typed-marker classifier: an encoder of its own reads each pair again, with markers around the two mentions."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import nn
from torch.nn.utils.rnn import pad_sequence

from kbner.encoding.encoder import Encoder
from kbner.encoding.windows import Windower
from kbner.encoding.words import Indices, Words
from kbner.relations.pairs import Pairs

_CONTEXT_TOKENS = 24
_IMPOSSIBLE = -1e4
# An opening and a closing marker for the head, and the same for the tail.
_MARKERS_PER_LABEL = 4


@dataclass(frozen=True, slots=True)
class MarkerHeadShape:
    width: int
    labels: int
    types: int


@dataclass(frozen=True, slots=True)
class MarkedPair:
    """Token ids, in which marker m is written -1 - m, and where the head's and the tail's opening markers are."""

    ids: Indices
    openings: tuple[int, int]
    allowed: np.ndarray


def marked_pairs(pairs: Pairs, words: Words, windower: Windower) -> list[MarkedPair]:
    ids, first_pieces, end_pieces = windower.pieces(words)
    starts, ends = first_pieces[pairs.firsts], end_pieces[pairs.ends - 1]
    room = windower.capacity - _MARKERS_PER_LABEL
    marked = []
    for head, tail, allowed in zip(pairs.heads, pairs.tails, pairs.allowed, strict=True):
        edges = np.array([starts[head], ends[head], starts[tail], ends[tail]])
        markers = -1 - (_MARKERS_PER_LABEL * pairs.labels[[head, head, tail, tail]] + np.arange(_MARKERS_PER_LABEL))
        near = np.arange(max(edges.min() - _CONTEXT_TOKENS, 0), min(edges.max() + _CONTEXT_TOKENS, len(ids)))
        # Where the stretch is too long for the encoder, the tokens furthest from any marker go.
        kept = np.sort(near[np.abs(near[:, None] + 0.5 - edges).min(1).argsort(kind="stable")[:room]])
        framed = windower.framed(np.insert(ids[kept], kept.searchsorted(edges), markers))
        head_at, tail_at = (int((framed == marker).argmax()) for marker in markers[::2])
        marked.append(MarkedPair(framed, (head_at, tail_at), allowed))
    return marked


class MarkerHead(nn.Module):
    """The markers' embeddings, and a classifier over the encoder's states at the two opening markers."""

    def __init__(self, shape: MarkerHeadShape) -> None:
        super().__init__()
        self.shape = shape
        self.markers = nn.Embedding(_MARKERS_PER_LABEL * shape.labels, shape.width)
        self.classifier = nn.Sequential(
            nn.Linear(2 * shape.width, shape.width), nn.GELU(), nn.Dropout(0.1), nn.Linear(shape.width, 1 + shape.types)
        )

    @torch.no_grad()
    def start_from(self, encoder: Encoder, labels: Sequence[str]) -> None:
        """Start each marker as its label's name plus a punctuation mark, which the encoder can already read."""
        table = encoder.model.get_input_embeddings().weight
        for index, marker in enumerate(self.markers.weight):
            parts = (labels[index // _MARKERS_PER_LABEL], "[]{}"[index % _MARKERS_PER_LABEL])
            marker.copy_(
                sum(table[encoder.tokenizer(part, add_special_tokens=False).input_ids].mean(0) for part in parts)
            )

    def forward(self, encoder: Encoder, batch: Sequence[MarkedPair]) -> torch.Tensor:
        """Return scores of shape (pairs, 1 + types)."""
        device = encoder.device.torch_device
        ids = pad_sequence([torch.from_numpy(pair.ids) for pair in batch], batch_first=True).to(device)
        present = torch.arange(ids.shape[1]) < torch.tensor([[len(pair.ids)] for pair in batch])
        tokens = encoder.model.get_input_embeddings()(ids.clamp(min=0))
        embeddings = torch.where(ids[..., None] < 0, self.markers((-1 - ids).clamp(min=0)), tokens)
        with encoder.device.autocast():
            states = encoder.model(inputs_embeds=embeddings, attention_mask=present.to(device)).last_hidden_state
        openings = torch.tensor([pair.openings for pair in batch], device=device)
        scores: torch.Tensor = self.classifier(states.float().take_along_dim(openings[..., None], 1).flatten(1))
        return scores.masked_fill(~torch.from_numpy(np.stack([pair.allowed for pair in batch])).to(device), _IMPOSSIBLE)
