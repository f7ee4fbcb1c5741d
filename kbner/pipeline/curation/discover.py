"""Finding the names that papers use and the knowledge base lacks."""

import csv
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TextIO

from kbner.document import Document, Mention
from kbner.kb.cleaning import clean_text, loose_key
from kbner.kb.link_context import address_after
from kbner.kb.plain_words import is_plain
from kbner.kb.snapshot import Snapshot
from kbner.kb.tool_index import Tool, tool_name, without_generic_words
from kbner.pipeline.outputs import places_in
from kbner.progress import track
from kbner.report.places import Places
from kbner.spreadsheet import as_text_row

_EXAMPLES = 3
_NEAREST = 3
_PAPERS_NAMED = 20
_LONGEST_NAME = 100
# What is left of its weight for a name that is plain words, such as "custom script", or only a letter or two.
_UNLIKELY_NAME = 0.2
# How much a paper's repeating a name adds. It is a sign of a real name, but a far weaker one than another paper.
_REPETITION = 0.25

COLUMNS = (
    *("accept", "name", "kind", "homepage", "weight", "papers", "mentions", "best score", "found as", "spellings"),
    *("nearest known", *(f"example {number + 1}" for number in range(_EXAMPLES)), "documents"),
)


@dataclass(frozen=True, slots=True)
class Example:
    score: float
    document: str
    start: int
    end: int
    sentence: str


@dataclass(frozen=True, slots=True)
class Discovery:
    """A name to look into. `weight` is roughly the number of papers in which it is expected to be a real name."""

    name: str
    weight: float
    papers: int
    mentions: int
    label: str
    spellings: tuple[str, ...]
    homepage: str
    nearest: tuple[str, ...]
    examples: tuple[Example, ...]
    documents: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Discoveries:
    """`doubtful` counts the names left out because an entry has them, though it could not be linked."""

    found: tuple[Discovery, ...]
    doubtful: int


@dataclass(slots=True)
class _Sightings:
    weight: float = 0.0
    documents: list[str] = field(default_factory=list)
    spellings: Counter[str] = field(default_factory=Counter)
    labels: Counter[str] = field(default_factory=Counter)
    addresses: Counter[str] = field(default_factory=Counter)
    examples: list[Example] = field(default_factory=list)

    def add(self, document: Document, mentions: Sequence[Mention], places: Places) -> None:
        best = max(mentions, key=_score)
        self.weight += _score(best) * (1 + _REPETITION * (1 - 1 / len(mentions)))
        self.documents.append(document.id)
        self.spellings.update(without_generic_words(mention.text) for mention in mentions)
        self.labels.update(mention.label for mention in mentions)
        self.addresses.update(filter(None, (address_after(document.text, mention.end) for mention in mentions)))
        sentence = clean_text(places.sentence(best.start, best.end))
        self.examples.append(Example(_score(best), document.id, best.start, best.end, sentence))
        self.examples = sorted(self.examples, key=lambda example: -example.score)[:_EXAMPLES]


def discover(
    documents: Iterable[Document],
    snapshot: Snapshot,
    labels: Collection[str],
    *,
    least_papers: int = 1,
    with_doubtful: bool = False,
) -> Discoveries:
    """Rank the unknown names among the linked mentions of `documents`, the most promising first."""
    sightings: defaultdict[str, _Sightings] = defaultdict(_Sightings)
    linked: set[str] = set()
    for document in documents:
        unlinked = defaultdict(list)
        for mention in document.mentions:
            if mention.label in labels and len(mention.text) <= _LONGEST_NAME and any(map(str.isalpha, mention.text)):
                key = loose_key(without_generic_words(mention.text))
                if mention.links:
                    linked.add(key)
                else:
                    unlinked[key].append(mention)
        if unlinked:
            places = places_in(document)
            for key, mentions in unlinked.items():
                sightings[key].add(document, mentions, places)
    frequent = [seen for key, seen in sightings.items() if key not in linked and len(seen.documents) >= least_papers]
    kept = [seen for seen in frequent if with_doubtful or not _is_listed(seen.spellings, snapshot)]
    found = (_discovery(seen, snapshot) for seen in track(kept, "Looking for like names"))
    ranked = sorted(found, key=lambda discovery: (-discovery.weight, discovery.name))
    return Discoveries(tuple(ranked), len(frequent) - len(kept))


def write_sheet(discoveries: Iterable[Discovery], file: TextIO) -> None:
    """Write CSV that `kb import` reads once its `accept` column is marked."""
    table = csv.writer(file)
    table.writerow(COLUMNS)
    for each in discoveries:
        examples = [f"{example.sentence} [{example.document}]" for example in each.examples]
        more = ["..."] * (len(each.documents) > _PAPERS_NAMED)
        row = (
            *("", each.name, "", each.homepage, each.weight, each.papers, each.mentions, each.examples[0].score),
            *(each.label, " | ".join(each.spellings), " | ".join(each.nearest)),
            *examples,
            *[""] * (_EXAMPLES - len(examples)),
            " | ".join([*each.documents[:_PAPERS_NAMED], *more]),
        )
        table.writerow(as_text_row(row))


def _score(mention: Mention) -> float:
    return 1.0 if mention.score is None else mention.score


def _is_listed(spellings: Iterable[str], snapshot: Snapshot) -> bool:
    """Say whether an entry has the name. One that has it less its number may be an earlier, different tool."""
    return any(not found.trimmed for spelling in spellings for found in snapshot.tools.named(spelling))


def _discovery(seen: _Sightings, snapshot: Snapshot) -> Discovery:
    name, *others = (spelling for spelling, _ in seen.spellings.most_common())
    unlikely = is_plain(name, snapshot.word_counts) or len(loose_key(name)) < 3
    return Discovery(
        name=name,
        weight=round(seen.weight * (_UNLIKELY_NAME if unlikely else 1), 2),
        papers=len(seen.documents),
        mentions=seen.labels.total(),
        label=seen.labels.most_common(1)[0][0],
        spellings=tuple(others),
        homepage=next((address for address, _ in seen.addresses.most_common(1)), ""),
        nearest=tuple(dict.fromkeys(_nearest(name, snapshot)))[:_NEAREST],
        examples=tuple(seen.examples),
        documents=tuple(seen.documents),
    )


def _nearest(name: str, snapshot: Snapshot) -> Iterator[str]:
    """Describe the tools of this name, those named within it, and those spelt like it."""
    parts = [part for part in name.replace("-", " ").split() if not is_plain(part, snapshot.word_counts)]
    named = (
        found.tool for text in (name, *parts) for found in snapshot.tools.named(text) if found.spelling != "binary"
    )
    return map(_described, (*named, *snapshot.tools.nearest(name, _NEAREST)))


def _described(tool: Tool) -> str:
    entry = next(entry for entry in tool if entry.name == tool_name(tool))
    return f"{entry.name} ({entry.source}:{entry.id})"
