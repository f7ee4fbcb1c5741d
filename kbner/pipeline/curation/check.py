"""Whether a model still reads new papers as well as it read those at training."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from kbner.document import Document
from kbner.errors import UsageError
from kbner.pipeline.baseline import Reading
from kbner.pipeline.model import Model

Verdict = Literal["steady", "fallen", "too few names"]

# A figure has fallen when it is lower by this much, and by more than chance would make it one time in twenty.
LINKED_TOLERANCE = 0.10
CONFIDENCE_TOLERANCE = 0.05
_STANDARD_ERRORS = 1.645
LEAST_NAMES = 5


@dataclass(frozen=True, slots=True)
class Figure:
    """A mean over names, with its standard error and the names' standard deviation."""

    value: float
    error: float
    spread: float
    names: int

    @classmethod
    def of(cls, sums: Sequence[tuple[int, float, float]]) -> "Figure":
        """Take each document's count of names, the sum of their values and the sum of their squares."""
        sums = [each for each in sums if each[0]]
        names = sum(count for count, _, _ in sums)
        if not names:
            return cls(0.0, 0.0, 0.0, 0)
        mean = sum(total for _, total, _ in sums) / names
        variance = max(sum(squares for _, _, squares in sums) / names - mean**2, 0.0)
        # A paper's names are alike, so papers may differ by more than their names' number would suggest.
        scatter = sum((total - mean * count) ** 2 for count, total, _ in sums) / names**2
        error = math.sqrt(max(variance / names, scatter * len(sums) / max(len(sums) - 1, 1)))
        return cls(round(mean, 4), round(error, 4), round(math.sqrt(variance), 4), names)


@dataclass(frozen=True, slots=True)
class Comparison:
    measure: str
    baseline: Figure
    now: Figure
    allowed_drop: float
    verdict: Verdict


@dataclass(frozen=True, slots=True)
class Check:
    documents: int
    baseline_documents: int
    comparisons: tuple[Comparison, ...]
    retraining_due: bool


def recorded_baseline(model: Model) -> list[Reading]:
    readings = [Reading(**record) for record in model.card.get("baseline", ())]
    if sum(reading.findings for reading in readings) < LEAST_NAMES:
        raise UsageError(
            "This model has no baseline: `kbner train` did not make it, or kept too few names apart. "
            "Give --reference with papers that it reads well and was not trained on."
        )
    return readings


def read_papers(model: Model, documents: Iterable[Document]) -> list[Reading]:
    return [Reading.of(found, model.link_kinds) for found in replace(model, relaters=()).extract_many(documents)]


def check(baseline: Sequence[Reading], now: Sequence[Reading]) -> Check:
    comparisons = []
    if any(reading.names for reading in baseline):
        linked = (Figure.of([(r.names, r.linked, r.linked) for r in side]) for side in (baseline, now))
        comparisons.append(_compare("linked share", LINKED_TOLERANCE, *linked))
    scores = (Figure.of([(r.findings, r.score_sum, r.score_squares) for r in side]) for side in (baseline, now))
    comparisons.append(_compare("confidence", CONFIDENCE_TOLERANCE, *scores))
    return Check(len(now), len(baseline), tuple(comparisons), any(each.verdict == "fallen" for each in comparisons))


def _compare(measure: str, tolerance: float, baseline: Figure, now: Figure) -> Comparison:
    # A few names can agree by chance, so they are taken to vary at least as much as the baseline's did.
    error = max(now.error, baseline.spread / math.sqrt(max(now.names, 1)))
    allowed = max(tolerance, _STANDARD_ERRORS * math.hypot(baseline.error, error))
    verdict: Verdict = "fallen" if baseline.value - now.value > allowed else "steady"
    if min(baseline.names, now.names) < LEAST_NAMES:
        verdict = "too few names"
    return Comparison(measure, baseline, now, round(allowed, 4), verdict)
