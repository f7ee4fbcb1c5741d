"""How a zone classifier is trained."""

from dataclasses import dataclass

from kbner.encoding.loop import require_seed
from kbner.errors import UsageError

_MOST_OVERSAMPLING = 10


@dataclass(frozen=True, slots=True, kw_only=True)
class ZoneSettings:
    """`oversample` is how many clones ML-ROS may make, as a share of the sentences.

    Without `context`, each sentence is read alone, with no neighbours, position or headings.
    """

    finetune: bool = False
    context: bool = True
    oversample: float = 0.0
    epochs: int | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        if not 0 <= self.oversample <= _MOST_OVERSAMPLING:
            raise UsageError(
                f"oversample is {self.oversample}. Give a share from 0 to {_MOST_OVERSAMPLING}, such as 0.2."
            )
        if self.epochs is not None and self.epochs < 1:
            raise UsageError(f"epochs is {self.epochs}. Give a number above 0.")
        require_seed(self.seed)
