"""From a paper's headings to its sections, and to the parts that are not mined."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from kbner.corpus.cutting import outside
from kbner.corpus.headings import Role, depth_of_number, end_of_citations, role_of
from kbner.document import Document, Section, Span
from kbner.errors import KbnerError

SECTION_CHOICES = ("methods",)
_LONGEST_TITLE = 300
_LONGEST_PART_OF_ABSTRACT = 1500


@dataclass(frozen=True, slots=True)
class Heading:
    """Where a section begins. One with no title only ends the sections above it.

    `level` is 1 for a main section, or None if the format does not say. `role` is given where the format declares it.
    """

    title: str
    start: int
    level: int | None = None
    role: Role | None = None


@dataclass(frozen=True, slots=True)
class Paper:
    """A document and its headings. If `exact`, the text is the file's own, and nothing may be cut out of it."""

    document: Document
    headings: Sequence[Heading] = ()
    exact: bool = False


@dataclass(frozen=True, slots=True)
class _Part:
    heading: Heading
    end: int
    role: Role | None


def outlined(paper: Paper, sections: str | None, where: str) -> Document:
    """Return the document with its sections, and with its references and all that is not selected marked skipped."""
    document = paper.document
    references = _reference_lists(paper.headings, document.text)
    parts = _parts(paper.headings, references, len(document.text))
    skipped = _union([*document.skipped, *references.values()], len(document.text))
    found = tuple(Section(part.heading.title, part.heading.start, part.end) for part in parts if part.heading.title)
    document = replace(document, sections=found, skipped=skipped)
    return _only(document, _methods(parts), where) if sections else document


def select_methods(document: Document, where: str) -> Document:
    """Mark as skipped all but the methods of a document that already has its sections."""
    parts = [_Part(Heading(s.title, s.start), s.end, role_of(s.title)) for s in document.sections]
    return _only(document, _methods(parts), where)


def _parts(headings: Sequence[Heading], references: Collection[Heading], length: int) -> list[_Part]:
    """Give each heading its end. A section takes in its subsections."""
    roles = [heading.role or role_of(heading.title) for heading in headings]
    # A section on reference genomes is a subsection like any other.
    roles = [None if r is Role.REFERENCES and h not in references else r for h, r in zip(headings, roles, strict=True)]
    levels = _levels(headings, roles)
    ends = [length] * len(headings)
    unfinished: list[int] = []
    for index, heading in enumerate(headings):
        while unfinished and levels[unfinished[-1]] >= levels[index]:
            ends[unfinished.pop()] = heading.start
        unfinished.append(index)
    return [_Part(*part) for part in zip(headings, ends, roles, strict=True)]


def _levels(headings: Sequence[Heading], roles: Sequence[Role | None]) -> list[int]:
    """Where the format gives no level, go by the numbering, and take only the usual main sections for such."""
    # "1. Trimming" under an unnumbered "Methods" is a step, and not a main section.
    main_are_numbered = any(role and depth_of_number(h.title) for h, role in zip(headings, roles, strict=True))
    levels: list[int] = []
    below = 1
    for heading, role in zip(headings, roles, strict=True):
        depth = depth_of_number(heading.title)
        if depth and not main_are_numbered:
            depth = None
        level = heading.level or depth or (1 if role else None)
        levels.append(level or below)
        below = level + 1 if level else below
    return levels


def _reference_lists(headings: Sequence[Heading], text: str) -> dict[Heading, Span]:
    lists = {}
    for heading, following in pairwise([*headings, Heading("", len(text))]):
        if heading.role is Role.REFERENCES:
            lists[heading] = (heading.start, following.start)
        elif role_of(heading.title) is Role.REFERENCES:
            end = end_of_citations(text, heading.start, following.start)
            if end > heading.start:
                lists[heading] = (heading.start, end)
    return lists


def _methods(parts: Sequence[_Part]) -> list[Span]:
    """Return the methods sections, passing over the paragraph of that name in a structured abstract."""
    named = [part for part in parts if part.role]
    last = {part.role: index for index, part in enumerate(named)}
    spans, abstract_end = [], 0
    for index, part in enumerate(named):
        if part.role is Role.ABSTRACT:
            abstract_end = part.end
        elif part.role is Role.METHODS and part.heading.start >= abstract_end:
            is_summary = (
                part.end - part.heading.start <= _LONGEST_PART_OF_ABSTRACT
                and [following.role for following in named[index + 1 : index + 2]] == [Role.RESULTS]
                and max(last.get(Role.INTRODUCTION, 0), last[Role.RESULTS]) > index + 1
            )
            if not is_summary:
                spans.append((part.heading.start, part.end))
    return spans


def _only(document: Document, spans: list[Span], where: str) -> Document:
    if not spans:
        titles = ", ".join(repr(section.title[:40]) for section in document.sections[:6])
        found = f"its sections begin {titles}" if titles else "no headings were found"
        raise KbnerError(f"{where} has no Methods or Implementation section ({found}). Read it without --sections.")
    # The title stays: it often names the workflow, and the articles that models learn from begin with it.
    title_end = document.text.find("\n", 0, len(document.title) + _LONGEST_TITLE) + 1
    has_title = not document.sections or document.sections[0].start >= title_end
    unwanted = outside([(0, title_end if has_title else 0), *spans], len(document.text))
    return replace(document, skipped=_union([*document.skipped, *unwanted], len(document.text)))


def _union(spans: list[Span], length: int) -> tuple[Span, ...]:
    return tuple(outside(outside(spans, length), length))
