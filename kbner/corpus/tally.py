"""Counting what a format could not carry, so that it is reported once and never dropped in silence."""

from collections import Counter

from kbner.document import Document
from kbner.progress import log


class Tally:
    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._first: dict[str, str] = {}

    def add(self, what: str, count: int = 1, *, where: str = "") -> None:
        if count:
            self._counts[what] += count
            self._first.setdefault(what, f" (first at {where})" if where else "")

    def report(self, subject: str) -> None:
        if self._counts:
            counts = (f"{what}: {count:,}{self._first[what]}" for what, count in self._counts.items())
            log.warning("%s: %s.", subject, "; ".join(counts))


def count_lost_details(document: Document, tally: Tally) -> None:
    """Count what is lost where a mention is only a label, a start and an end."""
    tally.add("discontinuous mentions written with their gaps", sum(bool(m.fragments) for m in document.mentions))
    tally.add("attributes dropped", sum(len(m.attributes) for m in document.mentions))
    tally.add("links dropped", sum(len(m.links) for m in document.mentions))


def count_lost_selection(document: Document, tally: Tally) -> None:
    tally.add("texts written whole, with their references or unselected sections", bool(document.skipped))
