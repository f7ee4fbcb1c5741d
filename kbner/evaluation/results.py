"""The plain results of a comparison, from which every report is made."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from kbner.evaluation.bootstrap import Difference
from kbner.evaluation.scores import OVERALL, Mode


@dataclass(frozen=True, slots=True)
class Figure:
    """F1 over runs, in percent. `sd` needs two runs, and `difference` is None for the baseline itself."""

    mean: float
    sd: float | None
    precision: float
    recall: float
    difference: Difference | None = None


@dataclass(frozen=True, slots=True)
class NoveltyFigure:
    """Relaxed scores on one kind of name, pooled over runs. `gold` is per pass over the test documents."""

    gold: float
    precision: float
    recall: float
    f1: float


@dataclass(frozen=True, slots=True)
class Mistake:
    kind: str
    label: str
    document: str
    before: str
    text: str
    after: str
    note: str = ""


@dataclass(frozen=True, slots=True)
class ArmResult:
    """`figures` go by label, then mode. `curve` goes by the number of training documents, and is relaxed F1."""

    name: str
    settings: Mapping[str, object]
    runs: int
    seconds: float
    figures: Mapping[str, Mapping[Mode, Figure]]
    novelty: Mapping[str, NoveltyFigure]
    curve: Mapping[int, Figure]
    mistakes: Sequence[Mistake]


@dataclass(frozen=True, slots=True)
class Comparison:
    """The first arm is the baseline. `gold` counts each label's mentions in the test documents."""

    corpus: str
    protocol: str
    arms: Sequence[ArmResult]
    gold: Mapping[str, int]
    scored_labels: Sequence[str] = ()
    caveats: Sequence[str] = ()

    def verdict(self) -> list[str]:
        """Say in plain sentences what the overall relaxed F1 shows."""
        baseline, *others = self.arms
        lines = [f"“{baseline.name}” scores {baseline.figures[OVERALL]['relaxed'].mean:.1f} relaxed F1."]
        for arm in others:
            difference = arm.figures[OVERALL]["relaxed"].difference
            if difference is None:
                continue
            if not difference.is_clear:
                finding = "is not clearly different from"
            else:
                finding = "is better than" if difference.mean > 0 else "is worse than"
            lines.append(f"“{arm.name}” {finding} “{baseline.name}”: {describe(difference)}.")
        return [*lines, *self.caveats]


def describe(difference: Difference) -> str:
    if difference.high == float("inf"):
        return f"{difference.mean:+.1f} [too few documents]"
    return f"{difference.mean:+.1f} [{difference.low:+.1f}, {difference.high:+.1f}]"
