"""Packing a document into windows that an encoder can read."""

from dataclasses import dataclass

import numpy as np
from tokenizers import Tokenizer

from kbner.encoding.words import Indices, Words

# Each window gives this share of its length, at both ends, to context that a neighbour labels.
MARGIN_SHARE = 0.05


@dataclass(frozen=True, slots=True)
class Window:
    """The token ids of a run of words, special tokens included.

    `core` is the part of `words` that this window labels: the cores of a document's windows cover each word once.
    `first_pieces` and `end_pieces` give each word's half-open range in `ids`; a token may serve several words.
    """

    ids: Indices
    words: slice
    core: slice
    first_pieces: Indices
    end_pieces: Indices

    @property
    def word_count(self) -> int:
        return len(self.first_pieces)

    @property
    def core_in_window(self) -> slice:
        return slice(self.core.start - self.words.start, self.core.stop - self.words.start)


class Windower:
    """Cuts documents into windows of at most `size` tokens, each as full as whole words allow."""

    def __init__(self, tokenizer: Tokenizer, size: int) -> None:
        self.tokenizer = tokenizer
        self.size = size
        tokenizer.no_truncation()
        tokenizer.no_padding()
        # A paper that quotes "[SEP]" or "<s>" is giving text, not an instruction.
        tokenizer.encode_special_tokens = True
        framed = tokenizer.encode("a")
        inner = np.flatnonzero(np.array(framed.special_tokens_mask) == 0)
        ids = np.array(framed.ids, dtype=np.int64)
        self._opening, self._closing = ids[: inner[0]], ids[inner[-1] + 1 :]
        self.capacity = size - len(self._opening) - len(self._closing)

    def windows(self, words: Words) -> list[Window]:
        if not len(words):
            return []
        ids, firsts, ends = self.pieces(words)
        return [self._window(ids, firsts, ends, span, core) for span, core in self._ranges(firsts, ends)]

    def pieces(self, words: Words) -> tuple[Indices, Indices, Indices]:
        """Return the text's token ids, and the start and end of each word's range in them."""
        encoded = self.tokenizer.encode(words.text, add_special_tokens=False)
        ids = np.array(encoded.ids, dtype=np.int64)
        offsets = np.maximum.accumulate(np.array(encoded.offsets, dtype=np.int64).reshape(-1, 2))
        firsts = offsets[:, 1].searchsorted(words.starts, "right")
        ends = np.maximum(offsets[:, 0].searchsorted(words.ends, "left"), firsts)
        return ids, firsts, ends

    def framed(self, ids: Indices) -> Indices:
        """Put the encoder's special tokens around some ids."""
        return np.concatenate([self._opening, ids, self._closing])

    def _ranges(self, firsts: Indices, ends: Indices) -> list[tuple[slice, slice]]:
        margin = max(2, int(self.capacity * MARGIN_SHARE))
        ranges = []
        done = 0
        while done < len(firsts):
            earliest_piece = max(firsts[done] - margin, ends[done] - self.capacity)
            # Characters that the tokenizer discards are words with no pieces, so words are capped as well as tokens.
            start = min(max(int(firsts.searchsorted(earliest_piece)), done - margin), done)
            fitting = int(ends.searchsorted(firsts[start] + self.capacity, "right"))
            stop = max(min(fitting, start + 2 * self.capacity), done + 1)
            core_stop = stop
            if stop < len(firsts):
                before_margin = int(ends.searchsorted(ends[stop - 1] - margin, "right"))
                core_stop = max(before_margin, stop - margin, done + 1)
            ranges.append((slice(start, stop), slice(done, core_stop)))
            done = core_stop
        return ranges

    def _window(self, ids: Indices, firsts: Indices, ends: Indices, span: slice, core: slice) -> Window:
        first = firsts[span.start]
        # Only a single word longer than a whole window, such as a printed sequence, is read by its beginning.
        end = min(ends[span.stop - 1], first + self.capacity)
        shift = len(self._opening) - first
        return Window(
            ids=self.framed(ids[first:end]),
            words=span,
            core=core,
            first_pieces=np.minimum(firsts[span], end) + shift,
            end_pieces=np.minimum(ends[span], end) + shift,
        )
