"""Finding a knowledge base's names in text, whatever their case and separators."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate

from ahocorasick_rs import AhoCorasick, Implementation

from kbner.kb.entry import Entry, Name

# Trailing + and # belong to the word: C, C++ and C# are three names.
_PART = re.compile(r"(?:[^\W_]|[\u0300-\u036f])+(?:[+#]+(?![^\W_]))?")
# What may stand between two parts of one name. ". " and ", " may not: they end a sentence or an item.
_JOINT = re.compile(r"[^\S\n]*\n?[^\S\n]*|[-_./:+*@'’‐‑–]{1,2}| [&+-] ")
_HUMP = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z]{2})")
_MAX_JOINT_LENGTH = 8

Candidates = Sequence[tuple[Entry, Name]]


@dataclass(frozen=True, slots=True)
class Match:
    """A stretch of text, and every name that it may be."""

    start: int
    end: int
    candidates: Candidates


def name_key(name: str) -> str:
    """Reduce a name to what matching compares: `BWA-MEM`, `bwa_mem` and `Bwa mem` all give `bwa mem`."""
    return _fold(" ".join(_PART.findall(name)))


def _fold(text: str) -> str:
    return text.lower() if text.isascii() else unicodedata.normalize("NFC", text).casefold()


class Matcher:
    def __init__(self, entries: Iterable[Entry]) -> None:
        candidates = defaultdict(list)
        for entry in entries:
            for name in entry.names:
                key = name_key(name.text)
                spaced = key if name.text.islower() else name_key(_HUMP.sub(" ", name.text))
                for variant in {key, key.replace(" ", ""), spaced} - {""}:
                    candidates[variant].append((entry, name))
        self._candidates = dict(candidates)
        self._keys = list(candidates)
        # The spaces around each key keep matches to whole words.
        patterns = [f" {key} " for key in self._keys]
        self._automaton = AhoCorasick(patterns, implementation=Implementation.ContiguousNFA)

    def candidates(self, text: str) -> Candidates:
        """Return the names that the whole of `text` may be."""
        return self._candidates.get(name_key(text), ())

    def find(self, text: str) -> list[Match]:
        """Return the matches in order. Of those that overlap, the leftmost and then the longest wins."""
        parts = list(_PART.finditer(text))
        pieces = []
        previous_end = 0
        for part in parts:
            joined = part.start() - previous_end <= _MAX_JOINT_LENGTH and _JOINT.fullmatch(
                text, previous_end, part.start()
            )
            pieces.append(f"{' ' if joined else ' | '}{_fold(part[0])}")
            previous_end = part.end()
        part_ending_at = {end: index for index, end in enumerate(accumulate(map(len, pieces)))}

        found = self._automaton.find_matches_as_indexes("".join(pieces) + " ", overlapping=True)
        matches: list[Match] = []
        for pattern, _, end in sorted(found, key=lambda hit: (hit[1], -hit[2])):
            key = self._keys[pattern]
            last = part_ending_at[end - 1]
            start = parts[last - key.count(" ")].start()
            if not matches or start >= matches[-1].end:
                matches.append(Match(start, parts[last].end(), self._candidates[key]))
        return matches
