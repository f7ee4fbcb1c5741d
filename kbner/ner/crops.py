"""Crops: the equal stretches of words on which a head is trained over a frozen encoder."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from kbner.encoding.words import Indices
from kbner.ner.schedule import Role

CROP_WORDS = 32
# In a corpus of more words than this, an epoch reads only some of the crops with no mention.
_MOST_WORDS_READ_WHOLE = 100_000
_EMPTY_CROPS_PER_OTHER = 1.5


class Crops:
    """`in_mention` has a flag for each word, with the words of each role together, in the order of `words_by_role`."""

    def __init__(self, in_mention: NDArray[np.bool_], words_by_role: Mapping[Role, int]) -> None:
        self._in_mention, self._words_by_role = in_mention, words_by_role
        words = len(in_mention) - words_by_role[Role.EXTRA]
        total = math.ceil(words / CROP_WORDS)
        filled = len(np.unique(np.flatnonzero(in_mention[:words]) // CROP_WORDS))
        wanted = max(filled * (1 + _EMPTY_CROPS_PER_OTHER), _MOST_WORDS_READ_WHOLE / CROP_WORDS)
        self.share_of_empty = 1.0 if wanted >= total else (wanted - filled) / (total - filled)
        self.words_per_epoch = min(words, round(wanted * CROP_WORDS))

    def draw(self, random: np.random.Generator) -> dict[Role, Sequence[Indices]]:
        """Cut each role's words from a new offset, wrapping round at the end."""
        crops: dict[Role, Sequence[Indices]] = {}
        start = 0
        for role, count in self._words_by_role.items():
            positions = np.arange(math.ceil(count / CROP_WORDS) * CROP_WORDS) + random.integers(CROP_WORDS)
            rows = (start + positions % max(count, 1)).reshape(-1, CROP_WORDS)
            if self.share_of_empty < 1:
                rows = rows[self._in_mention[rows].any(1) | (random.random(len(rows)) < self.share_of_empty)]
            crops[role] = list(rows)
            start += count
        return crops

    def weights(self, batch: Indices) -> NDArray[np.float32]:
        """Let each empty crop stand for those that were passed over, so that probabilities stay true to the corpus."""
        return np.where(self._in_mention[batch].any(1), 1, 1 / self.share_of_empty).astype(np.float32)
