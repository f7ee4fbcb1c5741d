"""Every choice that decides what a training run produces."""

from dataclasses import dataclass, replace
from typing import Literal, get_args

from kbner.defaults import DEFAULT_ENCODER
from kbner.errors import UsageError
from kbner.ner.settings import Settings

# Raise this when the same recipe would give other predictions, so that stored runs and checkpoints are not reused.
METHOD_VERSION = 1

Transfer = Literal["converted", "silver", "encoder", "negatives"]
RelationMethod = Literal["pairs", "markers", "none"]
RELATION_SETTINGS = ("relations", "relation_epochs")


@dataclass(frozen=True, slots=True, kw_only=True)
class Recipe(Settings):
    encoder: str = DEFAULT_ENCODER
    window: int | None = None
    match_features: bool = True
    augment: int = 0
    transfer: Transfer = "converted"
    holdout: float = 0.15
    relations: RelationMethod = "pairs"
    relation_epochs: int | None = None

    def __post_init__(self) -> None:
        Settings.__post_init__(self)
        if not 0 <= self.holdout <= 0.5:
            raise UsageError(f"holdout is {self.holdout}. Give a share from 0 to 0.5.")
        if self.augment < 0:
            raise UsageError(f"augment is {self.augment}. Give 0 or more.")
        if self.relation_epochs is not None and self.relation_epochs < 1:
            raise UsageError(f"relation_epochs is {self.relation_epochs}. Give a number above 0.")
        for name, choices in (("transfer", get_args(Transfer)), ("relations", get_args(RelationMethod))):
            if getattr(self, name) not in choices:
                raise UsageError(f"{name} is {getattr(self, name)!r}. Give {', '.join(choices)}.")

    def for_first_stage(self) -> "Recipe":
        """Return how the encoder is fine-tuned on the extra corpora, before the main one."""
        return replace(self, finetune=True, adversarial=None, epochs=None, steps=None)
