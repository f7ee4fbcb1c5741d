"""Reading brat standoff: a `.txt` file and the `.ann` file beside it."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

from kbner.corpus.offsets import Quote, in_order, locate, require_proportion
from kbner.document import Document, Link, Mention, Relation
from kbner.errors import KbnerError
from kbner.files import numbered_lines, read_text
from kbner.progress import log

NOTE = "AnnotatorNotes"

_SPAN_LINE = re.compile(r"(T\S*)\s+(\S+) +(\d{1,12} +\d{1,12}(?: *; *\d{1,12} +\d{1,12})*)(?:[\t ](.*))?")
_REPAIRED = "moved to where the quoted text lies"
_NOT_FOUND = "left out, as the quoted text is not at or near the offsets"
_NOT_UNDERSTOOD = "left out, as not brat standoff"
_DANGLING = "left out, as not attached to a mention that was read"


def annotation_file_of(text_file: Path) -> Path:
    return text_file.with_suffix(".ANN" if text_file.suffix.isupper() else ".ann")


def text_file_of(annotation_file: Path) -> Path:
    return annotation_file.with_suffix(".TXT" if annotation_file.suffix.isupper() else ".txt")


def read_brat(annotation_file: Path, text: str | None = None) -> Document:
    """Read one document. Lines that cannot be used are counted in one warning, and the rest is kept."""
    if text is None:
        text_file = text_file_of(annotation_file)
        if not text_file.exists():
            raise KbnerError(f"{annotation_file} has no text. Put {text_file.name} beside it.")
        text = read_text(text_file)
    standoff = _Standoff(annotation_file)
    for number, line in numbered_lines(read_text(annotation_file)):
        if line.strip():
            standoff.add(number, line.strip())
    try:
        require_proportion((quote.fragments for _, _, quote in standoff.spans.values()), text)
    except ValueError as error:
        raise KbnerError(f"{annotation_file}: {error}. Correct the offsets.") from None
    document = standoff.document(text)
    if standoff.faults:
        faults = (_describe(fault, sorted(set(numbers))) for fault, numbers in standoff.faults.items())
        log.warning("%s: %s.", annotation_file, "; ".join(faults))
    return document


def _describe(fault: str, numbers: list[int]) -> str:
    shown = ", ".join(map(str, numbers[:5])) + (", ..." if len(numbers) > 5 else "")
    return (
        f"1 annotation (line {shown}) {fault}"
        if len(numbers) == 1
        else f"{len(numbers)} annotations (lines {shown}) {fault}"
    )


@dataclass
class _Standoff:
    """The lines of one file, gathered first because they may refer to each other in any order."""

    path: Path
    spans: dict[str, tuple[int, str, Quote]] = field(default_factory=dict)
    triggers: dict[str, str] = field(default_factory=dict)
    arcs: list[tuple[int, Relation]] = field(default_factory=list)
    details: list[tuple[int, str, Link | tuple[str, str | bool]]] = field(default_factory=list)
    faults: dict[str, list[int]] = field(default_factory=lambda: defaultdict(list))

    def add(self, number: int, line: str) -> None:
        try:
            if line.startswith("T"):
                self._add_span(number, line)
            else:
                self._add_reference(number, line)
        except (ValueError, IndexError):
            self.faults[_NOT_UNDERSTOOD].append(number)

    def _add_span(self, number: int, line: str) -> None:
        match = _SPAN_LINE.fullmatch(line)
        if not match:
            raise ValueError(line)
        id, label, offsets, quoted = match.groups(default="")
        edges = [int(edge) for edge in offsets.replace(";", " ").split()]
        quote = Quote(tuple(zip(edges[::2], edges[1::2], strict=True)), quoted)
        if id in self.spans and self.spans[id][1:] != (label, quote):
            raise KbnerError(f"{self.path}:{number}: the id {id} is also on line {self.spans[id][0]}. Renumber one.")
        self.spans[id] = (number, label, quote)

    def _add_reference(self, number: int, line: str) -> None:
        id, *fields = line.split()
        arguments = [item.rpartition(":")[::2] for item in fields]
        match id[0]:
            case "R":
                _, (_, head), (_, tail) = arguments
                self.arcs.append((number, Relation(fields[0], head, tail)))
            case "*" if len(fields) > 2:
                self.arcs += ((number, Relation(fields[0], *pair, symmetric=True)) for pair in pairwise(fields[1:]))
            case "E" if all(role for role, _ in arguments):
                self.triggers[id] = arguments[0][1]
                self.arcs += ((number, Relation(role, id, target)) for role, target in arguments[1:])
            case "A" | "M":
                self.details.append((number, fields[1], (fields[0], " ".join(fields[2:]) or True)))
            case "N":
                source, entry = fields[2].split(":", 1)
                self.details.append((number, fields[1], Link(source, entry)))
            case "#":
                self.details.append((number, fields[1], (NOTE, " ".join(fields[2:]))))
            case _:
                raise ValueError(line)

    def document(self, text: str) -> Document:
        fragments = {}
        places = locate([quote for _, _, quote in self.spans.values()], text)
        for (id, (number, _, _)), place in zip(self.spans.items(), places, strict=True):
            if place is None or place.repaired:
                self.faults[_REPAIRED if place else _NOT_FOUND].append(number)
            if place:
                fragments[id] = in_order(place.fragments)

        attributes: dict[str, dict[str, str | bool]] = defaultdict(dict)
        links: dict[str, list[Link]] = defaultdict(list)
        for number, target, detail in self.details:
            id = self.triggers.get(target, target)
            if id not in fragments:
                self.faults[_DANGLING].append(number)
            elif isinstance(detail, Link):
                links[id].append(detail)
            else:
                attributes[id][detail[0]] = detail[1]

        relations = []
        for number, arc in self.arcs:
            head, tail = (self.triggers.get(id, id) for id in (arc.head, arc.tail))
            if head in fragments and tail in fragments:
                relations.append(Relation(arc.type, head, tail, symmetric=arc.symmetric))
            else:
                self.faults[_DANGLING].append(number)

        mentions = []
        for id, parts in fragments.items():
            start, end = parts[0][0], parts[-1][1]
            mentions.append(
                Mention(
                    id,
                    self.spans[id][1],
                    start,
                    end,
                    text[start:end],
                    fragments=parts if len(parts) > 1 else (),
                    attributes=attributes[id],
                    links=tuple(links[id]),
                )
            )
        return Document(self.path.stem, text, tuple(mentions), tuple(relations))
