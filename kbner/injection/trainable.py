"""Which parts of an encoder a training run may change."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import torch

from kbner.encoding.loop import ParameterGroup
from kbner.encoding.rows import training_rows
from kbner.encoding.words import Indices
from kbner.errors import UsageError
from kbner.vocab.record import VocabularyRecord

# A new row is met a few times in a whole run, so it needs larger steps than weights that every batch moves.
NEW_ROW_LEARNING_RATE = 1e-3
_WEIGHT_DECAY = 0.01


def default_learning_rate(config: Any) -> float:
    """Return 5e-5 for BERT-base, and more for narrower encoders."""
    return float(min(5e-5 * (768 / config.hidden_size) ** 1.5, 1e-3))


def require_added_names(config: Any) -> VocabularyRecord:
    record = VocabularyRecord.of(config)
    if record is None:
        raise UsageError(f"{config.name_or_path} has no added names to train. Run `kbner extend-vocab` on it first.")
    return record


@contextmanager
def trainable_parts(
    model: Any, ids: Indices, *, new_rows_only: bool, shared_vector: bool = False, learning_rate: float | None = None
) -> Iterator[list[ParameterGroup]]:
    """Yield the parameters to train, given the token ids that will be read. The model holds the result afterwards."""
    record = require_added_names(model.config) if new_rows_only or shared_vector else None
    rows = ids[ids >= record.first_added_id] if record and new_rows_only else ids
    rate = learning_rate or (NEW_ROW_LEARNING_RATE if new_rows_only else default_learning_rate(model.config))
    model.requires_grad_(not new_rows_only)
    shared_from = record.first_added_id if record and shared_vector else None
    with training_rows(model, torch.from_numpy(rows), shared_from=shared_from) as changes:
        trained = [weights for weights in model.parameters() if weights.requires_grad and weights is not changes.shared]
        yield [
            ParameterGroup(trained, rate, _WEIGHT_DECAY),
            ParameterGroup([] if changes.shared is None else [changes.shared], NEW_ROW_LEARNING_RATE),
        ]
    if record and changes.shared is not None:
        total = changes.shared.detach().cpu() + torch.tensor(record.shared_vector or 0.0)
        replace(record, shared_vector=tuple(total.tolist())).store_in(model.config)
