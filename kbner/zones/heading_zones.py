"""Zones that cost no annotation: each sentence of a paper takes the name of the main section that it stands in."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import replace

from kbner.corpus.headings import is_caption
from kbner.document import Document, Section
from kbner.zones.classifier import with_sentences
from kbner.zones.features import OTHER_PART, part_opened_by

_LINE = re.compile(r"[^\r\n]+")
# "Figure 2 shows" begins a paragraph, not a caption.
_FIGURE_AS_SUBJECT = re.compile(r"\S+\s+S?\d+\w?\s+[a-z]")
# A line such as "Figure 2" has its caption on the next.
_LONGEST_LABEL = 12
_CELL_BORDER = " | "


def zones_from_headings(document: Document) -> Document:
    """Give each sentence its section's part, or Heading or Caption. Tables and unusual sections get no zone."""
    parts: list[Section] = []
    for section in sorted(document.sections, key=lambda section: (section.start, -section.end)):
        # The outermost decides: a structured abstract has a Methods of its own.
        if (part := part_opened_by(section.title)) and not (parts and section.start < parts[-1].end):
            parts.append(replace(section, title=part))
    lines = list(_special_lines(document))
    sentences = []
    for sentence in with_sentences(document).sentences:
        zone = _title_at(lines, sentence.start) or _title_at(parts, sentence.start)
        sentences.append(replace(sentence, zones=(zone,) if zone and zone != OTHER_PART else ()))
    return replace(document, sentences=tuple(sentences))


def _special_lines(document: Document) -> Iterator[Section]:
    titles = {(section.start, section.title) for section in document.sections}
    after_label = False
    for match in _LINE.finditer(document.text):
        line = match[0].strip()
        opens_caption = is_caption(line) and not _FIGURE_AS_SUBJECT.match(line)
        if (match.start(), line) in titles:
            yield Section("Heading", *match.span())
        elif opens_caption or after_label:
            yield Section("Caption", *match.span())
        elif _CELL_BORDER in line:
            yield Section(OTHER_PART, *match.span())
        after_label = opens_caption and len(line) <= _LONGEST_LABEL


def _title_at(sections: list[Section], offset: int) -> str | None:
    index = bisect_right(sections, offset, key=lambda section: section.start) - 1
    return sections[index].title if index >= 0 and offset < sections[index].end else None
