"""How a tagger is trained. What is left as None follows from the size of the corpus and the encoder."""

import math
from dataclasses import dataclass

from kbner.encoding.loop import WARM_UP_SHARE, require_seed
from kbner.errors import UsageError


@dataclass(frozen=True, slots=True, kw_only=True)
class Settings:
    finetune: bool = False
    new_rows_only: bool = False
    shared_vector: bool = False
    epochs: int | None = None
    steps: int | None = None
    learning_rate: float = 3e-3
    warm_up: float = WARM_UP_SHARE
    encoder_learning_rate: float | None = None
    dropout: float | None = None
    readers: int | None = None
    adversarial: bool | None = None
    seed: int = 0

    @property
    def updates_encoder(self) -> bool:
        return self.finetune or self.new_rows_only

    def __post_init__(self) -> None:
        if self.shared_vector and not self.updates_encoder:
            raise UsageError("A shared vector has to be trained. Add --finetune or --new-rows-only.")
        if self.adversarial and self.updates_encoder:
            raise UsageError("Adversarial training is for a frozen encoder. Remove one of the two settings.")
        for name in ("epochs", "steps", "readers", "learning_rate", "encoder_learning_rate"):
            if (value := getattr(self, name)) is not None and not 0 < value < math.inf:
                raise UsageError(f"{name} is {value}. Give a number above 0.")
        for name in ("dropout", "warm_up"):
            if (value := getattr(self, name)) is not None and not 0 <= value < 1:
                raise UsageError(f"{name} is {value}. Give a number from 0 to below 1.")
        require_seed(self.seed)
