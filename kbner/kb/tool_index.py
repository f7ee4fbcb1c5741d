"""The tools that a name may stand for, by how it is spelt."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

from kbner.generic_words import ECOSYSTEMS, KINDS_OF_SOFTWARE
from kbner.kb.cleaning import clean_text, loose_key
from kbner.kb.entry import Entry
from kbner.kb.near_keys import index_pieces, likest, slips

# The entries that are one tool, each from its own source as a rule.
Tool = tuple[Entry, ...]
Spelling = Literal["exact", "other case", "other separators", "binary", "near"]

_GENERIC = f"{KINDS_OF_SOFTWARE}|{ECOSYSTEMS}"
_GENERIC_WORD = re.compile(rf"^(?:the|{_GENERIC}) | (?:{_GENERIC})s?$|[®™]|['’]s$", re.IGNORECASE)
_VERSION = re.compile(r"(?<=[^\W\d]{3})[ _-]?(?:v\.? ?)?\d[\d.]*$")
_TWO_PARTS = re.compile(r"(\w{3,})([ -])([^\W\d_]{2,})")
_MOST_TRIMMINGS = 4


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


@dataclass(frozen=True, slots=True)
class ToolTables:
    """`names` gives each loose key's names, as tool number, text and type. `pieces` finds the keys near another."""

    names: Mapping[str, Sequence[tuple[int, str, str]]]
    pieces: Mapping[str, Sequence[str]]

    @classmethod
    def of(cls, tools: Iterable[Tool]) -> Self:
        names: defaultdict[str, list[tuple[int, str, str]]] = defaultdict(list)
        for number, tool in enumerate(tools):
            for name in dict.fromkeys(name for entry in tool for name in entry.names):
                names[loose_key(name.text)].append((number, name.text, name.type))
        titles = (key for key, named in names.items() if any(type != "binary" for _, _, type in named))
        return cls(dict(names), index_pieces(titles))


class ToolIndex:
    def __init__(
        self, entries: Sequence[Entry], groups: Sequence[Sequence[int]], tables: ToolTables | None = None
    ) -> None:
        self._entries = entries
        self._groups = groups
        self.tables = tables or ToolTables.of(self)

    def __len__(self) -> int:
        return len(self._groups)

    def __iter__(self) -> Iterator[Tool]:
        return map(self._tool, range(len(self)))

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
        """Return the tools whose name is a slip of the pen away."""
        return [Candidate(tool, text, "near") for tool in self._titled(slips(loose_key(text), self.tables.pieces))]

    def nearest(self, text: str, limit: int) -> list[Tool]:
        """Return the tools whose names look most like this one, for a person to judge."""
        return self._titled(likest(loose_key(text), self.tables.pieces, limit))[:limit]

    def _tool(self, number: int) -> Tool:
        return tuple(self._entries[member] for member in self._groups[number])

    def _spelt(self, text: str) -> list[Candidate]:
        names = self.tables.names.get(loose_key(text), ())
        titles = [(number, name) for number, name, type in names if type != "binary"]
        spellings: dict[int, Spelling] = {n: "other case" for n, name in titles if name.casefold() == text.casefold()}
        spellings |= {number: "exact" for number, name in titles if name == text}
        spellings = spellings or {number: "other separators" for number, _ in titles}
        # Many packages ship another's binary, so those count only when nothing is called by the name.
        spellings = spellings or {n: "binary" for n, name, _ in names if name.casefold() == text.casefold()}
        return [Candidate(self._tool(number), text, spelling) for number, spelling in spellings.items()]

    def _titled(self, keys: Iterable[str]) -> list[Tool]:
        numbers = (number for key in keys for number, _, type in self.tables.names[key] if type != "binary")
        return list(map(self._tool, dict.fromkeys(numbers)))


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
