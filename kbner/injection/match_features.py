"""Match features: what the knowledge base says about each word of a text."""

import math
import re
from collections import Counter
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from kbner.encoding.words import Words
from kbner.kb.matcher import Match
from kbner.kb.snapshot import Snapshot

_MAX_CATEGORIES = 16
_POSITION_FEATURES = 3
_NAME_FEATURES = 13
_USAGE_FEATURES = 3
# Descriptions that must use a word in lower case for it to count as ordinary where a text does the same,
# and for it to count as ordinary however it is written.
_ORDINARY_IN_LOWER_CASE = 8
_ORDINARY_IN_ANY_CASE = 60
_PART = re.compile(r"[^\W_]+")
_GLUED_BEFORE = re.compile(r"\S[-_/.]")
_GLUED_AFTER = re.compile(r"[-_/.][^\W_]")


@dataclass(frozen=True, slots=True)
class MatchScheme:
    """The sources and kinds that have a feature. Training fixes them, so that a newer knowledge base still fits."""

    sources: tuple[str, ...]
    kinds: tuple[str, ...]

    @classmethod
    def of(cls, snapshot: Snapshot) -> Self:
        sources = Counter(entry.source for entry in snapshot.entries)
        kinds = Counter(kind for entry in snapshot.entries for kind in entry.kinds)
        return cls(
            *(tuple(sorted(name for name, _ in counts.most_common(_MAX_CATEGORIES))) for counts in (sources, kinds))
        )

    @property
    def width(self) -> int:
        return 2 * self._match_width + _USAGE_FEATURES

    @property
    def _match_width(self) -> int:
        return _POSITION_FEATURES + _NAME_FEATURES + len(self.sources) + len(self.kinds)

    def features(self, words: Words, snapshot: Snapshot) -> NDArray[np.float32]:
        """Return an array of shape (words, width).

        Matches of ordinary words fill columns of their own: trusting `kallisto` must not mean trusting `script`.
        """
        matches = np.zeros((len(words), 2, self._match_width), dtype=np.float32)
        described: dict[str, tuple[bool, list[float]]] = {}
        for match in snapshot.matcher.find(words.text):
            text = words.text[match.start : match.end]
            if text not in described:
                described[text] = is_ordinary(text, snapshot), self._describe(text, match, snapshot)
            ordinary, description = described[text]
            first, end = words.covering(match.start, match.end)
            if first < end and any(character.isalpha() for character in text):
                rows = matches[first:end, int(ordinary)]
                rows[:] = [0, 0, end - first > 1, _is_glued(match, words.text), *description]
                rows[0, 0] = rows[-1, 1] = 1
        usage = {word: _usage(word, snapshot) for word in set(words.strings)}
        by_word = np.array([usage[word] for word in words.strings], dtype=np.float32).reshape(-1, _USAGE_FEATURES)
        return np.concatenate([matches.reshape(len(words), 2 * self._match_width), by_word], axis=1)

    def _describe(self, text: str, match: Match, snapshot: Snapshot) -> list[float]:
        spellings = {name.text for _, name in match.candidates}
        titled = [entry for entry, name in match.candidates if name.type != "binary"]
        # Many packages ship another's binary, so those say what a name is only when no entry is called by it.
        entries = {(e.source, e.id): e for e in titled or (entry for entry, _ in match.candidates)}.values()
        sources = {entry.source for entry in entries}
        return [
            1,
            text in spellings,
            text in spellings and not text.islower(),
            text.lower() in {spelling.lower() for spelling in spellings},
            text.islower(),
            text.isupper(),
            len(text) <= 3,
            bool(titled),
            len(titled) < len(match.candidates),
            min(len(sources), 4) / 3,
            _scaled(_uses(text.lower(), snapshot)),
            0 if text.islower() else _scaled(_uses(text, snapshot)),
            *(source in sources for source in self.sources),
            *(sum(kind in entry.kinds for entry in entries) / len(entries) for kind in self.kinds),
        ]


def is_ordinary(text: str, snapshot: Snapshot) -> bool:
    """Say whether a name, written this way, is more likely to be plain words."""
    unremarkable = text.islower() or len(text) < 3
    return _uses(text.lower(), snapshot) >= (_ORDINARY_IN_LOWER_CASE if unremarkable else _ORDINARY_IN_ANY_CASE)


def _uses(text: str, snapshot: Snapshot) -> int:
    return min((snapshot.word_counts.get(part, 0) for part in _PART.findall(text)), default=0)


def _usage(word: str, snapshot: Snapshot) -> tuple[float, float, float]:
    """Describe how the registries' descriptions use a word, whether or not it is a name."""
    if not word[0].isalpha():
        return 0, 0, 0
    uses = sum(snapshot.word_counts.get(spelling, 0) for spelling in {word, word.lower(), word.upper(), word.title()})
    return uses == 0, _scaled(uses) / 2, snapshot.word_counts.get(word.lower(), 0) / (uses + 1)


def _is_glued(match: Match, text: str) -> bool:
    """Say whether the match is only a part of a compound, a path or a URL."""
    return bool(
        _GLUED_BEFORE.fullmatch(text, max(match.start - 2, 0), match.start) or _GLUED_AFTER.match(text, match.end)
    )


def _scaled(count: int) -> float:
    return math.log1p(count) / 4
