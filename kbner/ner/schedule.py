"""What each step of training reads, and the defaults that follow from the size of the corpus."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Self

import numpy as np

from kbner.encoding.words import Indices
from kbner.ner.settings import Settings

# The constants below were chosen on a corpus of this many words.
_REFERENCE_WORDS = 20_000
# Up to this many times the reference, a corpus is short of data rather than of time, and gets the costlier training.
_LARGEST_SMALL_GROWTH = 20
_FROZEN_EPOCHS = 20
_FINETUNING_EPOCHS = 12
_FROZEN_LEAST_STEPS = 400
_FINETUNING_LEAST_STEPS = 200
_CROPS_PER_BATCH = 16
_WINDOWS_PER_BATCH = 2
# Weight decay is set so that it shrinks a weight by the same factor over a run of any length.
_TOTAL_DECAY = 2.0
_SHARE_BEFORE_LATE_DOCUMENTS = 2 / 3


class Role(Enum):
    """How the documents of a corpus take part."""

    MAIN = "in every epoch"
    LATE = "held out for dev scores, then read twice an epoch for the last third"
    EXTRA = "sampled, never outweighing the others"


@dataclass(frozen=True, slots=True)
class Schedule:
    epochs: int
    batch_size: int
    dropout: float
    readers: int
    adversarial: bool

    @classmethod
    def for_corpus(cls, words: int, units: int, settings: Settings) -> Self:
        """Both counts are of what one epoch reads. `units` are crops, or windows when the encoder is trained too."""
        growth = max(words / _REFERENCE_WORDS, 1)
        is_small = growth <= _LARGEST_SMALL_GROWTH
        adversarial = is_small and not settings.updates_encoder
        if settings.updates_encoder:
            batch_size = round(_WINDOWS_PER_BATCH * growth**0.3)
            epochs, least_steps = _FINETUNING_EPOCHS / growth**0.4, _FINETUNING_LEAST_STEPS
        else:
            batch_size = round(_CROPS_PER_BATCH * growth**0.3)
            epochs, least_steps = _FROZEN_EPOCHS / growth**0.2, _FROZEN_LEAST_STEPS
        if settings.steps:
            epochs, least_steps = 1, settings.steps
        return cls(
            epochs=settings.epochs or math.ceil(max(epochs, least_steps / math.ceil(units / batch_size))),
            batch_size=batch_size,
            dropout=0.35 / growth**0.15 if settings.dropout is None else settings.dropout,
            readers=settings.readers or (4 if is_small else 2),
            adversarial=adversarial if settings.adversarial is None else settings.adversarial,
        )

    @property
    def epochs_before_late_documents(self) -> int:
        return math.floor(self.epochs * _SHARE_BEFORE_LATE_DOCUMENTS)

    def batches(self, units: dict[Role, Sequence[Indices]], epoch: int, random: np.random.Generator) -> list[Indices]:
        """Shuffle one epoch's units into batches. `epoch` counts from 0."""
        late = epoch >= self.epochs_before_late_documents
        chosen = [*units[Role.MAIN], *(2 * list(units[Role.LATE]) if late else [])]
        extras = units[Role.EXTRA]
        chosen += [extras[index] for index in random.permutation(len(extras))[: len(chosen)]]
        shuffled = np.array(chosen)[random.permutation(len(chosen))]
        return np.array_split(shuffled, math.ceil(len(chosen) / self.batch_size))


def weight_decay(learning_rate: float, steps: int) -> float:
    return min(_TOTAL_DECAY / (learning_rate * steps), 2.0)
