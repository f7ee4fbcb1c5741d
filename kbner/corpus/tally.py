"""Counting what a format could not carry, so that it is reported once and never dropped in silence."""

from collections import Counter

from kbner.document import Document
from kbner.progress import log


class Tally:
    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()

    def add(self, what: str, count: int = 1) -> None:
        if count:
            self._counts[what] += count

    def report(self, where: str) -> None:
        if self._counts:
            log.warning("%s: %s.", where, "; ".join(f"{what}: {count:,}" for what, count in self._counts.items()))


def count_lost_details(document: Document, tally: Tally) -> None:
    """Count what is lost where a mention is only a label, a start and an end."""
    tally.add("discontinuous mentions written with their gaps", sum(bool(m.fragments) for m in document.mentions))
    tally.add("attributes dropped", sum(len(m.attributes) for m in document.mentions))
    tally.add("links dropped", sum(len(m.links) for m in document.mentions))
