"""Precision, recall and F1 of sentences' zones."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from kbner.document import Document
from kbner.evaluation.scores import OVERALL, Counts, Scores


@dataclass(frozen=True, slots=True)
class ZoneScores:
    """Counts for each zone that is in the gold or was predicted, over `sentences` sentences."""

    scores: Scores
    sentences: int

    @property
    def micro_f1(self) -> float:
        return self.scores.overall.f1("strict")

    @property
    def macro_f1(self) -> float:
        return fmean([counts.f1("strict") for counts in self.scores.labels.values()] or [0.0])

    def to_json(self) -> dict[str, Any]:
        return {
            "micro_f1": round(self.micro_f1, 1),
            "macro_f1": round(self.macro_f1, 1),
            "sentences": self.sentences,
            "labels": {
                zone: Scores({zone: counts}).to_json()["strict"][OVERALL] for zone, counts in self.scores.labels.items()
            },
        }


def score_zones(pairs: Iterable[tuple[Document, Document]], zones: Collection[str]) -> ZoneScores:
    """Score (gold, predicted) pairs of documents on `zones`, leaving out the gold sentences that have none of them."""
    totals: dict[str, Counts] = defaultdict(Counts)
    sentences = 0
    for gold, predicted in pairs:
        answers = {(sentence.start, sentence.end): sentence.zones for sentence in predicted.sentences}
        for sentence in gold.sentences:
            if wanted := set(sentence.zones).intersection(zones):
                sentences += 1
                found = set(answers.get((sentence.start, sentence.end), ())).intersection(zones)
                for zone in wanted | found:
                    hit = zone in wanted and zone in found
                    totals[zone] += Counts(zone in wanted, zone in found, hit, hit)
    return ZoneScores(Scores(dict(sorted(totals.items()))), sentences)


def zone_table(scores: Mapping[str, Any]) -> tuple[list[str], list[list[object]]]:
    """Lay out the result of `ZoneScores.to_json` as a header and rows."""
    rows = [
        [zone, *(row[key] for key in ("gold", "predicted", "p", "r", "f1"))] for zone, row in scores["labels"].items()
    ]
    averages = [[f"{name.title()} average", "", "", "", "", scores[f"{name}_f1"]] for name in ("micro", "macro")]
    return ["Zone", "Gold", "Predicted", "P", "R", "F1"], [*rows, *averages]
