"""The tools that a name may stand for, by how it is spelt."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from rapidfuzz import fuzz, process
from rapidfuzz.distance import OSA

from kbner.kb.cleaning import clean_text, loose_key
from kbner.kb.entry import Entry, Name

# The entries that are one tool, each from its own source as a rule.
Tool = tuple[Entry, ...]
Spelling = Literal["exact", "other case", "other separators", "binary", "near"]

# What papers put around a name: "the limma R package", "Silva database", "MEGA5", "SPM 12".
_GENERIC = (
    "software|package|program(?:me)?|tool(?:kit|box)?|suite|library|module|pipeline|workflow|aligner|algorithm"
    "|database|db|web ?server|server|framework|platform|R|Python|Bioconductor"
)
_GENERIC_WORD = re.compile(rf"^(?:the|{_GENERIC}) | (?:{_GENERIC})s?$|[®™]|['’]s$", re.IGNORECASE)
_VERSION = re.compile(r"(?<=[^\W\d]{3})[ _-]?(?:v\.? ?)?\d[\d.]*$")
_TWO_PARTS = re.compile(r"(\w{3,})([ -])([^\W\d_]{2,})")
_MOST_TRIMMINGS = 4
# Below this, one letter's difference makes another name far more often than a slip.
_SHORTEST_NEAR_KEY = 7
_SHORTEST_KEY_WITH_TWO_SLIPS = 14
_LEAST_LIKENESS = 75
_DIGITS = re.compile(r"\d+")


@dataclass(frozen=True, slots=True)
class Candidate:
    """A tool that `name` may be. `name` is what was left of the mention, if it had to be `trimmed` to match."""

    tool: Tool
    name: str
    spelling: Spelling
    trimmed: bool = False

    @property
    def owns_the_id(self) -> bool:
        """Whether a source gave it the bare name as its id, which goes to the first or best-known of namesakes."""
        return any(loose_key(entry.id) == loose_key(self.name) for entry in self.tool)


class ToolIndex:
    def __init__(self, entries: Iterable[Entry], tool_numbers: Mapping[tuple[str, str], int]) -> None:
        members: defaultdict[object, list[Entry]] = defaultdict(list)
        for entry in entries:
            members[tool_numbers.get((entry.source, entry.id), (entry.source, entry.id))].append(entry)
        self._tools: list[Tool] = list(map(tuple, members.values()))
        named: defaultdict[str, list[tuple[int, Name]]] = defaultdict(list)
        for number, tool in enumerate(self._tools):
            for name in dict.fromkeys(name for entry in tool for name in entry.names):
                named[loose_key(name.text)].append((number, name))
        self._named = dict(named)

    def __len__(self) -> int:
        return len(self._tools)

    def __iter__(self) -> Iterator[Tool]:
        return iter(self._tools)

    def named(self, text: str) -> list[Candidate]:
        """Return the tools that go by this name. Only the closest kind of spelling counts, so an exact name wins."""
        names = list(_trimmings(text))
        for trimmings, name in enumerate([*names, _VERSION.sub("", names[-1])]):
            if found := self._spelt(name):
                return [replace(candidate, trimmed=trimmings > 0) for candidate in found]
        return []

    def with_subcommand(self, text: str) -> list[Candidate]:
        """Return the programs of which this may name a part, as `samtools sort` does.

        Anything but a lower-case word after a space must be in the description, or it may be a tool named after this.
        """
        if not (found := _TWO_PARTS.fullmatch(text)):
            return []
        name, joint, part = found.groups()
        return [
            replace(candidate, trimmed=True)
            for candidate in self._spelt(name)
            if candidate.spelling != "binary"
            and any(entry.names_of_type("binary") for entry in candidate.tool)
            and (
                (joint == " " and part.islower())
                or any(text.casefold() in entry.description.casefold() for entry in candidate.tool)
            )
        ]

    def misspelt(self, text: str) -> list[Candidate]:
        """Return the tools whose name is a slip of the pen away. Other digits make another tool, not a slip."""
        key = loose_key(text)
        if len(key) < _SHORTEST_NEAR_KEY:
            return []
        edits = 1 if len(key) < _SHORTEST_KEY_WITH_TWO_SLIPS else 2
        keys = [near for size in range(len(key) - edits, len(key) + edits + 1) for near in self._titles.get(size, ())]
        found = process.extract(key, keys, scorer=OSA.distance, score_cutoff=edits, limit=None)
        slips = [
            near
            for near, distance, _ in found
            # A letter added at either end is how one tool is named after another.
            if distance == found[0][1]
            and _DIGITS.findall(near) == _DIGITS.findall(key)
            and key not in near
            and near not in key
        ]
        return [Candidate(self._tools[number], text, "near") for number in self._titled(slips)]

    def nearest(self, text: str, limit: int) -> list[Tool]:
        """Return the tools whose names look most like this one, for a person to judge."""
        key = loose_key(text)
        keys = [near for size, group in self._titles.items() if len(key) / 2 < size < len(key) * 2 for near in group]
        found = process.extract(key, keys, scorer=fuzz.ratio, score_cutoff=_LEAST_LIKENESS, limit=limit)
        return [self._tools[number] for number in self._titled(near for near, _, _ in found)[:limit]]

    def _spelt(self, text: str) -> list[Candidate]:
        names = self._named.get(loose_key(text), [])
        titles = [(number, name.text) for number, name in names if name.type != "binary"]
        spellings: dict[int, Spelling] = {n: "other case" for n, name in titles if name.casefold() == text.casefold()}
        spellings |= {number: "exact" for number, name in titles if name == text}
        spellings = spellings or {number: "other separators" for number, _ in titles}
        # Many packages ship another's binary, so those count only when nothing is called by the name.
        spellings = spellings or {n: "binary" for n, name in names if name.text.casefold() == text.casefold()}
        return [Candidate(self._tools[number], text, spelling) for number, spelling in spellings.items()]

    def _titled(self, keys: Iterable[str]) -> list[int]:
        return list(dict.fromkeys(n for key in keys for n, name in self._named[key] if name.type != "binary"))

    @cached_property
    def _titles(self) -> dict[int, list[str]]:
        """The keys of names and aliases, by length."""
        by_length = defaultdict(list)
        for key, names in self._named.items():
            if any(name.type != "binary" for _, name in names):
                by_length[len(key)].append(key)
        return dict(by_length)


def without_generic_words(text: str) -> str:
    *_, shortest = _trimmings(text)
    return shortest


def _trimmings(text: str) -> Iterator[str]:
    """Yield the name as it is, then less each generic word in turn."""
    name = clean_text(text)
    yield name
    for _ in range(_MOST_TRIMMINGS):
        shorter = _GENERIC_WORD.sub("", name, count=1).strip()
        if shorter == name or not any(map(str.isalpha, shorter)):
            return
        yield (name := shorter)


def tool_name(tool: Tool) -> str:
    """Return the name as papers would write it: package lists write every name in lower case."""
    return min((entry.name for entry in tool), key=str.islower)
