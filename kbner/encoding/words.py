"""Words: the units that get labels. They do not depend on the tokenizer, so models with different ones can vote."""

import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.int64]

# Letters and digits, with their combining accents and soft hyphens.
_RUN = r"[^\W_]++(?:[\u0300-\u036f\u00ad]++[^\W_]*+)*+"
# A full stop between digits does not end a word, so no mention can stop halfway through "2.7.10a".
_WORD = re.compile(rf"{_RUN}(?:(?<=\d)\.(?=\d){_RUN})*+|[^\s\ufeff\u200b]")


@dataclass(frozen=True, slots=True)
class Words:
    """The words of a text: each run of letters and digits, and each other visible character."""

    text: str
    strings: list[str]
    starts: Indices
    ends: Indices

    def __len__(self) -> int:
        return len(self.strings)

    def covering(self, start: int, end: int) -> tuple[int, int]:
        """Return the half-open range of the words that a stretch of characters touches."""
        return int(self.ends.searchsorted(start, "right")), int(self.starts.searchsorted(end, "left"))

    def runs_on(self, index: int) -> bool:
        """Say whether nothing but spaces parts a word from the one before it."""
        return 0 < index < len(self) and not self.text[self.ends[index - 1] : self.starts[index]].strip(" \xa0")


def split_words(text: str) -> Words:
    spans = [match.span() for match in _WORD.finditer(text)]
    edges = np.array(spans, dtype=np.int64).reshape(-1, 2)
    return Words(text, [text[start:end] for start, end in spans], edges[:, 0].copy(), edges[:, 1].copy())
