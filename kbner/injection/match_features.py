"""Match features: what the knowledge base says about each word of a text."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, partial
from struct import pack
from typing import Self

import numpy as np
from numpy.typing import NDArray

from kbner.encoding.words import Words
from kbner.generic_words import LETTERS_AND_DIGITS
from kbner.kb.snapshot import Snapshot

_MAX_CATEGORIES = 16
_POSITION_FEATURES = 3
_NAME_FEATURES = 13
_USAGE_FEATURES = 3
# Descriptions that must use a word in lower case for it to count as ordinary where a text does the same,
# and for it to count as ordinary however it is written.
_ORDINARY_IN_LOWER_CASE = 8
_ORDINARY_IN_ANY_CASE = 60
_GLUE = "-_/."
_REMEMBERED_NAMES = 20_000
_REMEMBERED_WORDS = 50_000
_LONGEST_REMEMBERED_WORD = 200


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
        features = np.zeros((len(words), self.width), dtype=np.float32)
        self._mark_matches(features[:, :-_USAGE_FEATURES].reshape(len(words), 2, self._match_width), words, snapshot)
        # The cache counts words and not their letters, so a text with a gene sequence in it is kept out.
        is_prose = (words.ends - words.starts).max(initial=0) <= _LONGEST_REMEMBERED_WORD
        usage = snapshot.remembering(_usage, most=_REMEMBERED_WORDS) if is_prose else cache(partial(_usage, snapshot))
        features[:, -_USAGE_FEATURES:] = _table(map(usage, words.strings), _USAGE_FEATURES)
        return features

    def _mark_matches(self, matches: NDArray[np.float32], words: Words, snapshot: Snapshot) -> None:
        text = words.text
        if not (spans := snapshot.matcher.find(text)):
            return
        describe = snapshot.remembering(_describe, self, most=_REMEMBERED_NAMES)
        described = _table([describe(text[start:end]) for start, end in spans], self._match_width - 2)
        has_letters, ordinary, descriptions = described[:, 0] > 0, described[:, 1].astype(np.int64), described[:, 2:]
        starts, ends = zip(*spans, strict=True)
        firsts = words.ends.searchsorted(starts, "right")
        lengths = (words.starts.searchsorted(ends, "left") - firsts) * has_letters
        glued = np.array([_is_glued(text, start, end) for start, end in spans])
        # A row for each word of each match.
        match = np.repeat(np.arange(len(spans)), lengths)
        place = np.arange(len(match)) - (lengths.cumsum() - lengths)[match]
        rows = [place == 0, place == lengths[match] - 1, lengths[match] > 1, glued[match], descriptions[match]]
        matches[firsts[match] + place, ordinary[match]] = np.column_stack(rows)


def _describe(snapshot: Snapshot, scheme: MatchScheme, text: str) -> bytes:
    """Say whether a matched text has letters and whether it is ordinary, and then give its features."""
    candidates = snapshot.matcher.candidates(text)
    spellings = {name.text for _, name in candidates}
    titled = [entry for entry, name in candidates if name.type != "binary"]
    # Many packages ship another's binary, so those say what a name is only when no entry is called by it.
    entries = {(e.source, e.id): e for e in titled or (entry for entry, _ in candidates)}.values()
    sources = {entry.source for entry in entries}
    kinds = [kind for entry in entries for kind in set(entry.kinds)]
    return _row(
        any(map(str.isalpha, text)),
        is_ordinary(text, snapshot),
        1,
        text in spellings,
        text in spellings and not text.islower(),
        text.lower() in {spelling.lower() for spelling in spellings},
        text.islower(),
        text.isupper(),
        len(text) <= 3,
        bool(titled),
        len(titled) < len(candidates),
        min(len(sources), 4) / 3,
        _scaled(_uses(text.lower(), snapshot)),
        0 if text.islower() else _scaled(_uses(text, snapshot)),
        *[source in sources for source in scheme.sources],
        *[kinds.count(kind) / len(entries) for kind in scheme.kinds],
    )


def is_ordinary(text: str, snapshot: Snapshot) -> bool:
    """Say whether a name, written this way, is more likely to be plain words."""
    unremarkable = text.islower() or len(text) < 3
    return _uses(text.lower(), snapshot) >= (_ORDINARY_IN_LOWER_CASE if unremarkable else _ORDINARY_IN_ANY_CASE)


def _uses(text: str, snapshot: Snapshot) -> int:
    return min((snapshot.word_counts.get(part, 0) for part in LETTERS_AND_DIGITS.findall(text)), default=0)


def _usage(snapshot: Snapshot, word: str) -> bytes:
    """Describe how the registries' descriptions use a word, whether or not it is a name."""
    if not word[0].isalpha():
        return _row(0, 0, 0)
    counts = snapshot.word_counts
    uses = sum([counts.get(spelling, 0) for spelling in {word, word.lower(), word.upper(), word.title()}])
    return _row(uses == 0, _scaled(uses) / 2, counts.get(word.lower(), 0) / (uses + 1))


def _is_glued(text: str, start: int, end: int) -> bool:
    """Say whether a match is only a part of a compound, a path or a URL."""
    return (start > 1 and text[start - 1] in _GLUE and not text[start - 2].isspace()) or (
        end + 1 < len(text) and text[end] in _GLUE and text[end + 1].isalnum()
    )


def _row(*values: float) -> bytes:
    """Rows are kept as bytes, which join into a table many times faster than tuples or small arrays do."""
    return pack(f"{len(values)}f", *values)


def _table(rows: Iterable[bytes], width: int) -> NDArray[np.float32]:
    return np.frombuffer(b"".join(rows), dtype=np.float32).reshape(-1, width)


def _scaled(count: int) -> float:
    return math.log1p(count) / 4
