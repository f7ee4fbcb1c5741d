"""Turning what an annotation tool's file claims into mentions and relations that agree with the text."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field

from kbner.corpus.offsets import Quote, in_order, locate
from kbner.corpus.sentences import trimmed
from kbner.corpus.tally import Tally
from kbner.document import Mention, Relation, Span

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

    @property
    def mentions(self) -> tuple[Mention, ...]:
        return tuple(self._mentions)

    @property
    def relations(self) -> tuple[Relation, ...]:
        return tuple(self._relations)

    def place(self, claims: Sequence[Claim], text: str, where: str, offset: int = 0) -> None:
        """Add the mentions of a text that begins at `offset` in the document."""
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
        if head in self._ids and tail in self._ids:
            self._relations.append(Relation(type, self._ids[head], self._ids[tail], score, symmetric))
        else:
            self._tally.add("relations left out, as they do not join two mentions", where=where)

    def relate_concepts(self, type: str, head: str, tail: str, where: str) -> None:
        """Add a relation between two concept identifiers, on the closest pair of mentions that bear them."""
        heads, tails = ([m for m in self._mentions if concept in _concepts(m)] for concept in (head, tail))
        pairs = [(one, other) for one in heads for other in tails if one is not other]
        if not pairs:
            self._tally.add("relations left out, as they do not join two mentions", where=where)
            return
        one, other = min(pairs, key=lambda pair: abs(pair[0].start - pair[1].start))
        self._relations.append(Relation(type, one.id, other.id))
        self._tally.add("relations between concepts put on their closest mentions")


def _quote(claim: Claim, text: str) -> str:
    return " ".join(text[start:end] for start, end in claim.fragments) if claim.quote is None else claim.quote


def _concepts(mention: Mention) -> list[str]:
    whole = str(mention.attributes.get("identifier", ""))
    return [whole, *whole.replace("|", ",").replace(";", ",").split(",")] if whole else []
