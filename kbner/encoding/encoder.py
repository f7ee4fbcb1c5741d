"""An encoder as a source of word vectors."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence

from kbner.encoding.device import Device
from kbner.encoding.loading import load_body, load_tokenizer, max_window, save_encoder
from kbner.encoding.windows import Window, Windower
from kbner.errors import UsageError

# Windows this long are quicker to encode than those of 512 tokens, and score no worse.
DEFAULT_WINDOW_LIMIT = 192
MIN_WINDOW = 16
# How far up the encoder the layers that are read lie. The lowest third knows spelling, and little else.
_LAYER_HEIGHTS = (0.45, 0.62, 0.8, 1.0)
# A CPU is as busy with one window as with many, and one at a time needs no padding.
_GPU_BATCH_TOKENS = 16_384


class Encoder:
    """A transformer, its tokenizer and the way that text is windowed for it."""

    def __init__(self, model: Any, tokenizer: Any, device: Device, window: int | None = None) -> None:
        limit = max_window(model.config)
        if window is not None and not MIN_WINDOW <= window <= limit:
            raise UsageError(
                f"This encoder takes windows of {MIN_WINDOW} to {limit} tokens, not {window}. Change --window."
            )
        self.model = model.to(device.torch_device)
        self.tokenizer = tokenizer
        self.device = device
        self.windower = Windower(tokenizer.backend_tokenizer, window or min(limit, DEFAULT_WINDOW_LIMIT))
        depth = model.config.num_hidden_layers
        self.layers = sorted({round(depth * height) for height in _LAYER_HEIGHTS})

    @classmethod
    def load(cls, name: str, device: Device, window: int | None = None, *, depth: int | None = None) -> Self:
        tokenizer = load_tokenizer(name)
        return cls(load_body(name, depth), tokenizer, device, window)

    def save(self, folder: Path) -> None:
        save_encoder(self.model, self.tokenizer, folder)

    @property
    def vector_shape(self) -> tuple[int, int]:
        return len(self.layers), self.model.config.hidden_size

    def fingerprint(self) -> str:
        """Hash all that decides the word vectors: weights, tokenizer, window and layers."""
        digest = hashlib.sha256(f"{self.windower.size} {self.layers}".encode())
        digest.update(repr(sorted(self.tokenizer.backend_tokenizer.get_vocab().items())).encode())
        digest.update(repr(self.tokenizer.backend_tokenizer.normalizer).encode())
        for name, weights in sorted(self.model.state_dict().items()):
            if not name.startswith("pooler."):
                digest.update(weights.detach().cpu().contiguous().numpy())
        return digest.hexdigest()[:16]

    def word_vectors(self, windows: Sequence[Window]) -> torch.Tensor:
        """Return the mean of each word's pieces, of shape (windows, words, layers, width), padded with zeros."""
        parts = [(w.ids, w.first_pieces, w.end_pieces, np.ones(len(w.ids), dtype=bool)) for w in windows]
        fillers = (self.tokenizer.pad_token_id or 0, 0, 0, False)
        inputs = (
            pad_sequence(list(map(torch.from_numpy, arrays)), True, filler).to(self.device.torch_device)
            for arrays, filler in zip(zip(*parts, strict=True), fillers, strict=True)
        )
        return self.pooled(*inputs)

    def pooled(
        self, ids: torch.Tensor, firsts: torch.Tensor, ends: torch.Tensor, present: torch.Tensor | None = None
    ) -> torch.Tensor:
        positions, firsts, ends = torch.arange(ids.shape[1], device=ids.device), firsts[..., None], ends[..., None]
        pooling = ((firsts <= positions) & (positions < ends)).float() / (ends - firsts).clamp(min=1).float()
        with self.device.autocast():
            states = self.model(input_ids=ids, attention_mask=present, output_hidden_states=True).hidden_states
            vectors = pooling @ torch.cat([states[layer] for layer in self.layers], -1)
        return vectors.float().reshape(*vectors.shape[:2], *self.vector_shape)

    def join(self, parts: Sequence[torch.Tensor]) -> torch.Tensor:
        return torch.cat(list(parts))

    def encode(self, windows: Iterable[Window]) -> Iterator[torch.Tensor]:
        """Yield each window's word vectors, in order, with no dropout and no gradients."""
        self.model.eval()
        for batch in _batches(windows, 0 if self.device.is_cpu else _GPU_BATCH_TOKENS):
            with torch.no_grad():
                vectors = self.word_vectors(batch)
            yield from (row[: window.word_count] for row, window in zip(vectors, batch, strict=True))


def _batches(windows: Iterable[Window], token_budget: int) -> Iterator[list[Window]]:
    batch: list[Window] = []
    longest = 0
    for window in windows:
        longest = max(longest, len(window.ids))
        if batch and longest * (len(batch) + 1) > token_budget:
            yield batch
            batch, longest = [], len(window.ids)
        batch.append(window)
    if batch:
        yield batch
