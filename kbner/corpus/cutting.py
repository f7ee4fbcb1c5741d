"""Taking the skipped stretches out of a document."""

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import replace
from itertools import accumulate

from kbner.document import Document, Section, Span


def outside(spans: Iterable[Span], length: int) -> list[Span]:
    """Return, in order, the stretches of a text that no span covers."""
    gaps, done = [], 0
    for start, end in [*sorted(spans), (length, length)]:
        if done < min(start, length):
            gaps.append((done, min(start, length)))
        done = max(done, end)
    return gaps


def cut_skipped(document: Document) -> Document:
    """Remove what is not to be mined. An annotated document is left whole, since its offsets belong to its file."""
    if document.mentions or not document.skipped:
        return document
    kept = outside(document.skipped, len(document.text))
    starts = [start for start, _ in kept]
    lengths_before = [0, *accumulate(end - start for start, end in kept)]

    def moved(offset: int) -> int:
        index = bisect_right(starts, offset) - 1
        return lengths_before[index] + min(offset, kept[index][1]) - kept[index][0] if index >= 0 else 0

    sections = (Section(section.title, moved(section.start), moved(section.end)) for section in document.sections)
    return replace(
        document,
        text="".join(document.text[start:end] for start, end in kept),
        sections=tuple(section for section in sections if section.start < section.end),
        sentences=(),
        skipped=(),
    )
