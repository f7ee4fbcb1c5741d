"""Which mentions were found, missed or invented, one by one."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from kbner.document import Document, Span
from kbner.evaluation.results import Mistake
from kbner.evaluation.scores import overlapping_pairs, spans_by_label

_CONTEXT_CHARACTERS = 70


@dataclass(frozen=True, slots=True)
class Outcome:
    """A gold span, a predicted one, or one of each that overlap."""

    label: str
    gold: Span | None
    predicted: Span | None


def outcomes(gold: Document, predicted: Document, labels: Collection[str] | None = None) -> Iterator[Outcome]:
    wanted, found = spans_by_label(gold), spans_by_label(predicted)
    for label in sorted(wanted.keys() | found.keys()):
        if labels is None or label in labels:
            pairs = overlapping_pairs(wanted[label], found[label])
            yield from (Outcome(label, *pair) for pair in pairs)
            yield from (Outcome(label, span, None) for span in sorted(wanted[label] - {pair[0] for pair in pairs}))
            yield from (Outcome(label, None, span) for span in sorted(found[label] - {pair[1] for pair in pairs}))


def mistakes(gold: Document, predicted: Document, labels: Collection[str] | None = None) -> Iterator[Mistake]:
    text = gold.text

    def mistake(kind: str, label: str, span: Span, note: str) -> Mistake:
        start, end = span
        before, after = text[max(start - _CONTEXT_CHARACTERS, 0) : start], text[end : end + _CONTEXT_CHARACTERS]
        return Mistake(kind, label, gold.id, before, text[start:end], after, note)

    def others(document: Document, span: Span, opening: str) -> str:
        found = sorted({m.label for m in document.mentions if m.start < span[1] and span[0] < m.end})
        return f"{opening} {', '.join(found)}" if found else ""

    for outcome in outcomes(gold, predicted, labels):
        if outcome.gold and outcome.predicted:
            if outcome.gold != outcome.predicted:
                yield mistake(
                    "other edges", outcome.label, outcome.gold, f"predicted “{text[slice(*outcome.predicted)]}”"
                )
        elif outcome.gold:
            yield mistake("missed", outcome.label, outcome.gold, others(predicted, outcome.gold, "predicted as"))
        elif outcome.predicted:
            yield mistake("spurious", outcome.label, outcome.predicted, others(gold, outcome.predicted, "gold has"))
