"""Finding a knowledge base's names in text, whatever their case and separators."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, compress, count
from typing import Self

from kbner.document import Span
from kbner.kb.entry import Entry, Name

# Trailing + and # belong to the word: C, C++ and C# are three names.
_PART = re.compile(r"((?:[^\W_]++|[\u0300-\u036f]++)++(?:[+#]+(?![^\W_]))?)")
# What may stand between two parts of one name. ". " and ", " may not: they end a sentence or an item.
_JOINT = re.compile(r"[^\S\n]*\n?[^\S\n]*|[-_./:+*@'’‐‑–]{1,2}| [&+-] ")
_HUMP = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z]{2})")
_MAX_JOINT_LENGTH = 8

Candidates = Sequence[tuple[Entry, Name]]


def name_key(name: str) -> str:
    """Reduce a name to what matching compares: `BWA-MEM`, `bwa_mem` and `Bwa mem` all give `bwa mem`."""
    return _fold(" ".join(_PART.findall(name)))


def _fold(text: str) -> str:
    return text.lower() if text.isascii() else unicodedata.normalize("NFC", text).casefold()


@dataclass(frozen=True, slots=True)
class MatchTables:
    """`names` gives each key's names, by the numbers of entry and name. `openings` are the first parts of keys."""

    names: Mapping[str, Sequence[Sequence[int]]]
    openings: Collection[str]

    @classmethod
    def of(cls, entries: Iterable[Entry]) -> Self:
        names = defaultdict(list)
        for entry_number, entry in enumerate(entries):
            for name_number, name in enumerate(entry.names):
                key = name_key(name.text)
                spaced = key if name.text.islower() else name_key(_HUMP.sub(" ", name.text))
                for variant in dict.fromkeys(filter(None, (key, key.replace(" ", ""), spaced))):
                    names[variant].append((entry_number, name_number))
        openings = {opening for key in names for opening in accumulate(key.split(" ")[:-1], "{} {}".format)}
        return cls(dict(names), openings)


class Matcher:
    """Looks text up part by part. An automaton is no faster at that, and would have to be built at every start."""

    def __init__(self, entries: Sequence[Entry], tables: MatchTables | None = None) -> None:
        self._entries = entries
        self.tables = tables or MatchTables.of(entries)

    def candidates(self, text: str) -> Candidates:
        """Return the names that the whole of `text` may be."""
        places = self.tables.names.get(name_key(text), ())
        return [(entry := self._entries[number], entry.names[name]) for number, name in places]

    def find(self, text: str) -> list[Span]:
        """Return where the names are, in order. Of those that overlap, the leftmost and then the longest wins."""
        keys, openings = self.tables.names.keys(), self.tables.openings
        pieces = _PART.split(text)
        joints = pieces[2::2]
        parts = _fold(" ".join(pieces[1::2])).split(" ")
        # For the part at which a name begins, the part at which the longest ends.
        last_parts = {first: first for first in compress(count(), map(keys.__contains__, parts))}
        for first in compress(range(len(parts) - 1), map(openings.__contains__, parts)):
            key = parts[first]
            for last in range(first + 1, len(parts)):
                key = f"{key} {parts[last]}"
                is_name = key in keys
                if not ((is_name or key in openings) and _joins(joints[last - 1])):
                    break
                if is_name:
                    last_parts[first] = last
        ends = list(accumulate(map(len, pieces)))
        spans, taken = [], -1
        for first in sorted(last_parts):
            if first > taken:
                taken = last_parts[first]
                spans.append((ends[2 * first], ends[2 * taken + 1]))
        return spans


def _joins(between: str) -> bool:
    return between == " " or (len(between) <= _MAX_JOINT_LENGTH and _JOINT.fullmatch(between) is not None)
