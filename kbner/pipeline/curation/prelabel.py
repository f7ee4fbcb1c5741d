"""Suggestions for annotators, passage by passage, with the passages most worth their time first."""

import heapq
import re
from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Protocol

from kbner.defaults import DEFAULT_THRESHOLD
from kbner.document import Document, Mention
from kbner.injection.match_features import is_ordinary
from kbner.kb.link_kinds import kinds_of
from kbner.kb.linker import Linker
from kbner.kb.snapshot import Snapshot
from kbner.pipeline.passages import cut, passage_spans

if TYPE_CHECKING:
    from kbner.pipeline.model import Model

ANY_KIND = ""

# Spans that score this low are not suggested, but they show where the model nearly saw something.
_FAINTEST = 0.1
# Opening a task costs an annotator about as much as reading this many characters.
_CHARACTERS_PER_TASK = 200
# A word in this many of the registries' descriptions is a term of the field, such as RNA, whatever else has its name.
_USES_OF_A_TERM = 25
_INSIDE_AN_ADDRESS = re.compile(r"(?:://|www\.|\w@|doi:)\S*\Z")
_LONGEST_ADDRESS = 200


class Suggester(Protocol):
    @property
    def labels(self) -> list[str]: ...

    def passages(self, documents: Iterable[Document]) -> Iterator[tuple[float, Document]]:
        """Yield each passage with its suggestions, after a number that is higher the more it is worth annotating."""


@dataclass(frozen=True, slots=True)
class ModelSuggester:
    """A passage is worth most when, for its length, it has most scores close to the threshold."""

    model: "Model"
    threshold: float = DEFAULT_THRESHOLD

    @property
    def labels(self) -> list[str]:
        return self.model.labels

    def passages(self, documents: Iterable[Document]) -> Iterator[tuple[float, Document]]:
        for everything in self.model.extract_many(documents, threshold=min(_FAINTEST, self.threshold)):
            yield from self._weighed(everything)

    def _weighed(self, everything: Document) -> Iterator[tuple[float, Document]]:
        suggested = everything.with_only(m for m in everything.mentions if (m.score or 0) >= self.threshold)
        doubts = sorted((mention.start, self._doubt(mention.score or 0)) for mention in everything.mentions)
        spans = passage_spans(suggested)
        for (start, end), passage in zip(spans, cut(suggested, spans), strict=True):
            within = doubts[bisect_left(doubts, (start,)) : bisect_left(doubts, (end,))]
            yield sum(doubt for _, doubt in within) / (end - start + _CHARACTERS_PER_TASK), passage

    def _doubt(self, score: float) -> float:
        return score / self.threshold if score <= self.threshold else (1 - score) / (1 - self.threshold)


@dataclass(frozen=True, slots=True)
class NameSuggester:
    """The knowledge base alone suggests the names that it could link. A passage is worth as many as it holds.

    `label_of_kind` gives the label for each kind of entry, and under `ANY_KIND` for the rest.
    """

    snapshot: Snapshot
    label_of_kind: Mapping[str, str]

    @property
    def labels(self) -> list[str]:
        return sorted(set(self.label_of_kind.values()))

    def suggest(self, document: Document) -> Document:
        text = document.mined_text
        found = (
            Mention(f"T{number}", label, start, end, text[start:end])
            for number, (start, end) in enumerate(self.snapshot.matcher.find(text), 1)
            if self._may_be_a_name(text, start, end) and (label := self._label(text[start:end]))
        )
        whole = tuple(mention for mention in found if document.text.startswith(mention.text, mention.start))
        linker = Linker(self.snapshot, {label: {} for label in self.labels}, bare_matches=True)
        linked = linker.link(replace(document, mentions=whole, relations=()))
        return replace(linked, mentions=tuple(mention for mention in linked.mentions if mention.links))

    def passages(self, documents: Iterable[Document]) -> Iterator[tuple[float, Document]]:
        for suggested in map(self.suggest, documents):
            for passage in cut(suggested, passage_spans(suggested)):
                yield len({mention.links for mention in passage.mentions}), passage

    def _may_be_a_name(self, text: str, start: int, end: int) -> bool:
        name = text[start:end]
        if _INSIDE_AN_ADDRESS.search(text, max(start - _LONGEST_ADDRESS, 0), start):
            return False
        is_term = name.isupper() and self.snapshot.word_counts.get(name, 0) >= _USES_OF_A_TERM
        respelt = name.casefold() not in {known.text.casefold() for _, known in self.snapshot.matcher.candidates(name)}
        return not (is_term or is_ordinary(name, self.snapshot) or (respelt and name.islower()))

    def _label(self, name: str) -> str | None:
        kinds = {kind for candidate in self.snapshot.tools.named(name) for kind in kinds_of(candidate.tool)}
        fitting = (label for kind, label in self.label_of_kind.items() if kind in kinds)
        return next(fitting, self.label_of_kind.get(ANY_KIND))


@dataclass(frozen=True, slots=True)
class Selection:
    passages: list[Document]
    total: int
    repeated: int


def select_passages(
    documents: Iterable[Document], suggester: Suggester, *, limit: int | None = None, done: Collection[str] = ()
) -> Selection:
    """Return the best `limit` passages, best first. One whose text is in `done`, or came before, is only counted."""
    seen = {hash(text.strip()) for text in done}
    total = repeated = 0

    def fresh() -> Iterator[tuple[float, Document]]:
        nonlocal total, repeated
        for worth, passage in suggester.passages(documents):
            total += 1
            if hash(passage.text) in seen:
                repeated += 1
            else:
                seen.add(hash(passage.text))
                yield worth, passage

    if limit is None:
        best = sorted(fresh(), key=lambda pair: -pair[0])
    else:
        best = heapq.nsmallest(limit, fresh(), key=lambda pair: -pair[0])
    return Selection([passage for _, passage in best], total, repeated)
