"""Training some rows of an embedding table, and no others."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import nn


class RowChanges(nn.Module):
    """A fixed table plus a trainable change for chosen rows, and optionally one more that all rows from an id share.

    A corpus uses a few thousand of 100,000 rows. Optimising only those makes a step far cheaper, and the others stay
    bit-identical, whatever the weight decay.
    """

    table: torch.Tensor
    slots: torch.Tensor

    def __init__(self, table: torch.Tensor, rows: torch.Tensor, shared_from: int | None) -> None:
        super().__init__()
        self._rows, self._shared_from = rows.to(table.device), shared_from
        # Slot 0 is the change of every row that is not trained, and stays zero.
        slots = torch.zeros(len(table), dtype=torch.long, device=table.device)
        slots[self._rows] = torch.arange(1, len(rows) + 1, device=table.device)
        self.register_buffer("table", table, persistent=False)
        self.register_buffer("slots", slots, persistent=False)
        self.changes = nn.Parameter(table.new_zeros(len(rows) + 1, table.shape[1]))
        self.shared = None if shared_from is None else nn.Parameter(table.new_zeros(table.shape[1]))

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        vectors = self.table[ids] + nn.functional.embedding(self.slots[ids], self.changes, padding_idx=0)
        if self.shared is not None and self._shared_from is not None:
            vectors = vectors + (ids >= self._shared_from).unsqueeze(-1) * self.shared
        return vectors

    @torch.no_grad()
    def merge(self) -> None:
        self.table[self._rows] += self.changes[1:]
        if self.shared is not None:
            self.table[self._shared_from :] += self.shared


@contextmanager
def training_rows(model: Any, rows: torch.Tensor, *, shared_from: int | None = None) -> Iterator[RowChanges]:
    """Let gradients reach only `rows` of the model's input embeddings, and write the changes back at the end."""
    embeddings = model.get_input_embeddings()
    changes = RowChanges(embeddings.weight.data, rows, shared_from)
    model.set_input_embeddings(changes)
    try:
        yield changes
        changes.merge()
    finally:
        model.set_input_embeddings(embeddings)
