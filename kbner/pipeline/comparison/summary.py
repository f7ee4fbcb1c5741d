"""From runs' predictions to means, differences and breakdowns."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kbner.document import Document
from kbner.evaluation.bootstrap import Array, paired_difference, run_f1s
from kbner.evaluation.mistakes import mistakes, outcomes
from kbner.evaluation.results import ArmResult, Figure, NoveltyFigure
from kbner.evaluation.scores import MODES, OVERALL, Counts, Mode, score
from kbner.kb.matcher import name_key
from kbner.kb.snapshot import Snapshot
from kbner.pipeline.comparison.arms import Arm
from kbner.pipeline.comparison.protocol import Trial

SEEN, KNOWN, NEW = NOVELTIES = ("seen in training", "only in the knowledge base", "in neither")


@dataclass(frozen=True)
class Run:
    """One arm's predictions in one trial. `labels` limits what is scored, and `answers` are a language model's."""

    trial: Trial
    pairs: Sequence[tuple[Document, Document]]
    seconds: float
    labels: Collection[str] | None
    answers: Counter[str]

    @cached_property
    def counts(self) -> list[dict[str, Counts]]:
        return [dict(score([pair], labels=self.labels).rows()) for pair in self.pairs]


def summarise(
    arm: Arm,
    runs: Sequence[Run],
    *,
    baseline: Sequence[Run] | None,
    smaller: Mapping[int, Sequence[Run]],
    snapshot: Snapshot | None,
) -> ArmResult:
    labels = sorted({label for run in runs for counts in run.counts for label in counts} - {OVERALL})
    figures = {label: {mode: _figure(runs, baseline, label, mode) for mode in MODES} for label in (*labels, OVERALL)}
    curve = {size: _figure(sized, None, OVERALL, "relaxed") for size, sized in sorted(smaller.items())}
    if curve:
        curve.setdefault(
            round(np.mean([len(run.trial.train) for run in runs])), _figure(runs, None, OVERALL, "relaxed")
        )
    first_runs = {run.trial.fold: run for run in reversed(runs)}
    return ArmResult(
        name=arm.name,
        settings=arm.settings,
        runs=len(runs),
        seconds=sum(run.seconds for run in runs),
        figures=figures,
        novelty=_by_novelty(runs, snapshot),
        curve=curve,
        mistakes=[
            m for _, run in sorted(first_runs.items()) for pair in run.pairs for m in mistakes(*pair, run.labels)
        ],
    )


def _figure(runs: Sequence[Run], baseline: Sequence[Run] | None, label: str, mode: Mode) -> Figure:
    folds = _folds(runs, label, mode)
    f1s = run_f1s(folds)
    if not len(f1s):
        return Figure(0.0, None, 0.0, 0.0)
    totals = [sum((counts.get(label, Counts()) for counts in run.counts), Counts()) for run in runs]
    scored = [total for total in totals if total.gold or total.predicted]
    difference = paired_difference(folds, _folds(baseline, label, mode)) if baseline else None
    return Figure(
        mean=float(f1s.mean()),
        sd=float(f1s.std(ddof=1)) if len(f1s) > 1 else None,
        precision=float(np.mean([total.precision(mode) for total in scored])),
        recall=float(np.mean([total.recall(mode) for total in scored])),
        difference=difference if difference and not np.isnan(difference.mean) else None,
    )


def _folds(runs: Sequence[Run], label: str, mode: Mode) -> list[Array]:
    folds = defaultdict(list)
    for run in runs:
        cells = (counts.get(label, Counts()) for counts in run.counts)
        folds[run.trial.fold].append([(getattr(cell, mode), cell.gold + cell.predicted) for cell in cells])
    return [np.array(fold, dtype=np.float64) for _, fold in sorted(folds.items())]


def _by_novelty(runs: Sequence[Run], snapshot: Snapshot | None) -> dict[str, NoveltyFigure]:
    """Score apart the mentions whose text was annotated in training, is a name in the knowledge base, or is neither."""
    tally: Counter[tuple[str, str]] = Counter()
    for run in runs:
        seen = {name_key(mention.text) for document in run.trial.train for mention in document.mentions}
        for gold, predicted in run.pairs:
            for outcome in outcomes(gold, predicted, run.labels):
                for side, span in (("gold", outcome.gold), ("predicted", outcome.predicted)):
                    if span:
                        text = gold.text[slice(*span)]
                        known = snapshot is not None and snapshot.matcher.candidates(text)
                        novelty = SEEN if name_key(text) in seen else KNOWN if known else NEW
                        tally[novelty, side] += 1
                        tally[novelty, f"matched {side}"] += bool(outcome.gold and outcome.predicted)
    passes = len(runs) / len({run.trial.fold for run in runs})
    figures = {}
    for novelty in NOVELTIES:
        precision, recall = (
            100 * tally[novelty, f"matched {side}"] / max(tally[novelty, side], 1) for side in ("predicted", "gold")
        )
        f1 = 2 * precision * recall / (precision + recall) if precision + recall else 0.0
        figures[novelty] = NoveltyFigure(tally[novelty, "gold"] / passes, precision, recall, f1)
    return figures
