"""The one document type. Offsets count characters and are half-open."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Self

Span = tuple[int, int]

# Holds the zones of a mention's sentence, with commas between.
ZONE_ATTRIBUTE = "zone"


@dataclass(frozen=True, slots=True)
class Link:
    """A pointer from a mention to an entry of a registry."""

    source: str
    id: str
    url: str = ""


@dataclass(frozen=True, slots=True)
class Mention:
    """A labelled stretch of text. A discontinuous one runs from its first fragment to its last."""

    id: str
    label: str
    start: int
    end: int
    text: str
    score: float | None = None
    fragments: tuple[Span, ...] = ()
    attributes: Mapping[str, str | bool] = field(default_factory=dict, hash=False)
    links: tuple[Link, ...] = ()


@dataclass(frozen=True, slots=True)
class Relation:
    """A typed arc between the ids of two mentions."""

    type: str
    head: str
    tail: str
    score: float | None = None
    symmetric: bool = False


@dataclass(frozen=True, slots=True)
class Section:
    title: str
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Sentence:
    start: int
    end: int
    zones: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Document:
    """A text and what is known about it. Building one whose parts disagree raises ValueError.

    `skipped` marks stretches that are not to be mined, such as a reference list.
    """

    id: str
    text: str
    mentions: tuple[Mention, ...] = ()
    relations: tuple[Relation, ...] = ()
    title: str = ""
    sections: tuple[Section, ...] = ()
    sentences: tuple[Sentence, ...] = ()
    skipped: tuple[Span, ...] = ()

    def __post_init__(self) -> None:
        ids: set[str] = set()
        for mention in self.mentions:
            self._check(mention)
            if mention.id in ids:
                raise ValueError(f"two mentions have the id {mention.id}")
            ids.add(mention.id)
        for relation in self.relations:
            if missing := {relation.head, relation.tail} - ids:
                raise ValueError(f"a {relation.type} relation names {min(missing)}, which is not a mention")

    @property
    def mined_text(self) -> str:
        """The text with its skipped stretches blanked out, so that offsets stay as they are."""
        parts, done = [], 0
        for start, end in sorted(self.skipped):
            start, end = max(start, done), min(max(end, done), len(self.text))
            if start < end:
                parts += [self.text[done:start], "\n" * (end - start)]
                done = end
        return "".join(parts) + self.text[done:]

    def with_only(self, mentions: Iterable[Mention]) -> Self:
        """Return the document with these mentions in place of its own, and with the relations between them."""
        kept = {mention.id: mention for mention in mentions}
        relations = (relation for relation in self.relations if relation.head in kept and relation.tail in kept)
        return replace(self, mentions=tuple(kept.values()), relations=tuple(relations))

    def _check(self, mention: Mention) -> None:
        if not 0 <= mention.start < mention.end <= len(self.text):
            raise ValueError(
                f"mention {mention.id} runs from {mention.start} to {mention.end} "
                f"in a text of {len(self.text)} characters"
            )
        found = self.text[mention.start : mention.end]
        if found != mention.text:
            raise ValueError(f"mention {mention.id} quotes {mention.text[:60]!r} but its offsets hold {found[:60]!r}")
        edges = [edge for fragment in mention.fragments for edge in fragment]
        if edges and (edges != sorted(edges) or (edges[0], edges[-1]) != (mention.start, mention.end)):
            raise ValueError(f"the fragments of mention {mention.id} do not run in order from its start to its end")


def as_document(text: str | Document) -> Document:
    return Document("text", text) if isinstance(text, str) else text
