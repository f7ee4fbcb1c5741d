"""Precision, recall and F1 of mentions.

Strict: same label, same first and last offset. Relaxed: same label and a shared character. Either way a mention is
matched at most once, so one long prediction cannot claim several gold mentions.
"""

import heapq
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from kbner.document import Document, Span

Mode = Literal["strict", "relaxed"]
MODES: tuple[Mode, ...] = ("strict", "relaxed")
OVERALL = "Overall"


@dataclass(frozen=True, slots=True)
class Counts:
    gold: int = 0
    predicted: int = 0
    strict: int = 0
    relaxed: int = 0

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(
            self.gold + other.gold,
            self.predicted + other.predicted,
            self.strict + other.strict,
            self.relaxed + other.relaxed,
        )

    def precision(self, mode: Mode) -> float:
        return _percent(getattr(self, mode), self.predicted)

    def recall(self, mode: Mode) -> float:
        return _percent(getattr(self, mode), self.gold)

    def f1(self, mode: Mode) -> float:
        return _percent(2 * getattr(self, mode), self.gold + self.predicted)


@dataclass(frozen=True, slots=True)
class Scores:
    """Counts per label. `overall` pools all but those kept `apart`, which gives micro averages."""

    labels: Mapping[str, Counts]
    apart: frozenset[str] = frozenset()
    relations: "Scores | None" = None

    @property
    def overall(self) -> Counts:
        return sum((counts for label, counts in self.labels.items() if label not in self.apart), Counts())

    def rows(self) -> list[tuple[str, Counts]]:
        return [*sorted(self.labels.items()), (OVERALL, self.overall)]

    def to_json(self) -> dict[str, Any]:
        mentions: dict[str, Any] = {
            mode: {
                label: {
                    "p": round(counts.precision(mode), 1),
                    "r": round(counts.recall(mode), 1),
                    "f1": round(counts.f1(mode), 1),
                    "gold": counts.gold,
                    "predicted": counts.predicted,
                }
                for label, counts in self.rows()
            }
            for mode in MODES
        }
        return {**mentions, **({"relations": self.relations.to_json()} if self.relations else {})}


def score_tables(scores: Mapping[str, Any], heading: str = "Label") -> Iterator[tuple[list[str], list[list[object]]]]:
    """Lay out the result of `Scores.to_json` as a header and rows, and again for its relations."""
    header = [heading, "Gold", "Predicted", "Strict P", "R", "F1", "Relaxed P", "R", "F1"]
    keys = [(mode, key) for mode in MODES for key in ("p", "r", "f1")]
    rows = scores["strict"].items()
    yield header, [[name, row["gold"], row["predicted"], *(scores[m][name][k] for m, k in keys)] for name, row in rows]
    if "relations" in scores:
        yield from score_tables(scores["relations"], "Relation")


def score(pairs: Iterable[tuple[Document, Document]], *, labels: Collection[str] | None = None) -> Scores:
    """Score (gold, predicted) pairs of documents, on `labels` alone when given."""
    totals: dict[str, Counts] = defaultdict(Counts)
    for gold, predicted in pairs:
        gold_spans, predicted_spans = spans_by_label(gold), spans_by_label(predicted)
        for label in gold_spans.keys() | predicted_spans.keys():
            if labels is None or label in labels:
                wanted, found = gold_spans[label], predicted_spans[label]
                totals[label] += Counts(
                    len(wanted), len(found), len(wanted & found), len(overlapping_pairs(wanted, found))
                )
    return Scores(dict(sorted(totals.items())))


def spans_by_label(document: Document) -> defaultdict[str, set[Span]]:
    spans = defaultdict(set)
    for mention in document.mentions:
        spans[mention.label].add((mention.start, mention.end))
    return spans


def overlapping_pairs(gold: Collection[Span], predicted: Collection[Span]) -> list[tuple[Span, Span]]:
    """Return a largest one-to-one matching of overlapping (gold, predicted) spans.

    The span that ends first takes, of the other side's spans that reach it, the one that ends first. For intervals
    that choice is never worse than another, so no search is needed.
    """
    sides = (gold, predicted)
    not_begun = [sorted(spans, reverse=True) for spans in sides]
    begun: tuple[list[Span], list[Span]] = ([], [])
    settled: tuple[set[Span], set[Span]] = (set(), set())
    pairs = []
    for end, start, side in sorted((end, start, side) for side, spans in enumerate(sides) for start, end in spans):
        if (start, end) in settled[side]:
            continue
        settled[side].add((start, end))
        other = 1 - side
        while not_begun[other] and not_begun[other][-1][0] < end:
            heapq.heappush(begun[other], not_begun[other].pop()[::-1])
        while begun[other]:
            partner = heapq.heappop(begun[other])[::-1]
            if partner not in settled[other]:
                settled[other].add(partner)
                pairs.append((partner, (start, end)) if side else ((start, end), partner))
                break
    return pairs


def _percent(part: int, whole: int) -> float:
    return 100 * part / whole if whole else 0.0
