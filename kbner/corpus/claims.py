"""Turning what an annotation tool's file claims into mentions and relations that agree with the text."""

from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from kbner.corpus import fields
from kbner.corpus.fields import Record
from kbner.corpus.offsets import Quote, in_order, locate, require_proportion
from kbner.corpus.sentences import trimmed
from kbner.corpus.tally import Tally
from kbner.document import Document, Mention, Relation, Span

UNNAMED_RELATION = "Relation"


@dataclass(frozen=True, slots=True)
class Claim:
    """A mention as a file gives it. `key` is what the file's relations call it; `quote` is its text, if given."""

    key: Hashable
    label: str
    fragments: tuple[Span, ...]
    quote: str | None = None
    score: float | None = None
    attributes: Mapping[str, str | bool] = field(default_factory=dict)


class Annotations:
    """Gathers one document's annotations. Whatever is moved or left out is counted in `tally`."""

    def __init__(self, tally: Tally) -> None:
        self._tally = tally
        self._mentions: list[Mention] = []
        self._relations: list[Relation] = []
        self._ids: dict[Hashable, str] = {}
        # For each concept, the start and number of each mention that bears it.
        self._bearers: defaultdict[str, list[tuple[int, int]]] = defaultdict(list)

    @property
    def mentions(self) -> tuple[Mention, ...]:
        return tuple(self._mentions)

    @property
    def relations(self) -> tuple[Relation, ...]:
        return tuple(self._relations)

    def document(self, text: str, task: Record, about: Record, default_id: str, skipped: tuple[Span, ...]) -> Document:
        """Return an annotation tool's task as a document. `about` is the part where kbner writes its id and title."""
        id = fields.identifier(about, "document_id", fields.identifier(task, "id", default_id))
        return Document(id, text, self.mentions, self.relations, fields.field(about, "title", str, ""), skipped=skipped)

    def place(self, claims: Sequence[Claim], text: str, where: str, offset: int = 0) -> None:
        """Add the mentions of a text that begins at `offset` in the document."""
        require_proportion((claim.fragments for claim in claims), text)
        quotes = [Quote(claim.fragments, _quote(claim, text)) for claim in claims]
        for claim, found in zip(claims, locate(quotes, text), strict=True):
            # A mouse often takes in the space beside a word.
            parts = [part for span in in_order(found.fragments) for part in trimmed(text, *span)] if found else []
            if not found or not parts:
                self._tally.add("mentions left out, as their text is not at or near their offsets", where=where)
                continue
            if found.repaired:
                self._tally.add("mentions moved to where their text lies", where=where)
            id, start, end = f"T{len(self._mentions) + 1}", parts[0][0], parts[-1][1]
            fragments = tuple((first + offset, last + offset) for first, last in parts) if len(parts) > 1 else ()
            self._ids.setdefault(claim.key, id)
            _require_text(claim.label, *map(str, claim.attributes.values()))
            for concept in _concepts(claim):
                insort(self._bearers[concept], (start + offset, len(self._mentions)))
            self._mentions.append(
                Mention(
                    id,
                    claim.label,
                    start + offset,
                    end + offset,
                    text[start:end],
                    claim.score,
                    fragments,
                    claim.attributes,
                )
            )

    def relate(
        self, type: str, head: Hashable, tail: Hashable, where: str, score: float | None = None, symmetric: bool = False
    ) -> None:
        _require_text(type)
        if head in self._ids and tail in self._ids:
            self._relations.append(Relation(type, self._ids[head], self._ids[tail], score, symmetric))
        else:
            self._tally.add("relations left out, as they do not join two mentions", where=where)

    def relate_concepts(self, type: str, head: str, tail: str, where: str) -> None:
        """Add a relation between two concept identifiers, on the closest pair of mentions that bear them."""
        _require_text(type)
        heads, tails = self._bearers[head], self._bearers[tail]
        turned = len(tails) < len(heads)
        pairs = [
            (distance, other, one) if turned else (distance, one, other)
            for distance, one, other in (_neighbours(tails, heads) if turned else _neighbours(heads, tails))
        ]
        if not pairs:
            self._tally.add("relations left out, as they do not join two mentions", where=where)
            return
        _, one, other = min(pairs)
        self._relations.append(Relation(type, self._mentions[one].id, self._mentions[other].id))
        self._tally.add("relations between concepts put on their closest mentions")


def _quote(claim: Claim, text: str) -> str:
    return " ".join(text[start:end] for start, end in claim.fragments) if claim.quote is None else claim.quote


def _concepts(claim: Claim) -> set[str]:
    whole = str(claim.attributes.get("identifier", ""))
    return {whole, *whole.replace("|", ",").replace(";", ",").split(",")} if whole else set()


def _neighbours(few: list[tuple[int, int]], many: list[tuple[int, int]]) -> Iterator[tuple[int, int, int]]:
    """Pair each of a few mentions with the others on both sides of it, as their distance and their numbers."""
    for start, one in few:
        at = bisect_left(many, (start, one))
        yield from ((abs(start - near), one, other) for near, other in many[max(at - 1, 0) : at + 2] if other != one)


def _require_text(*values: str) -> None:
    """Raise ValueError for half of a surrogate pair, which JSON can spell but no file can hold."""
    "".join(values).encode()
