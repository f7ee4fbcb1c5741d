"""From an encoder's word vectors to one vector for each sentence."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from operator import itemgetter

import torch

from kbner.document import Document
from kbner.encoding.encoder import Encoder
from kbner.encoding.windows import Window
from kbner.encoding.words import split_words

# The mean of a sentence's words; their maximum, which keeps the one word that may decide its zone; and the first word.
POOLINGS = 3

Encode = Callable[[Sequence[Window]], Iterable[torch.Tensor]]


class SentenceWindows:
    """The windows that hold a document's sentences. With `context` they run across sentences, as the text does."""

    def __init__(self, document: Document, encoder: Encoder, *, context: bool) -> None:
        layers, width = encoder.vector_shape
        self._shape, self._device = (layers, POOLINGS * width), encoder.device.torch_device
        self.windows: list[Window] = []
        # In order: a sentence's number, a window's, and the words that they share.
        self._pieces: list[tuple[int, int, slice]] = []
        if context:
            words = split_words(document.mined_text)
            ranges = [words.covering(sentence.start, sentence.end) for sentence in document.sentences]
            self._add(encoder.windower.windows(words), ranges, 0)
        else:
            for number, sentence in enumerate(document.sentences):
                words = split_words(document.text[sentence.start : sentence.end])
                self._add(encoder.windower.windows(words), [(0, len(words))], number)

    def _add(self, windows: Sequence[Window], ranges: Sequence[tuple[int, int]], first_number: int) -> None:
        stops = [window.core.stop for window in windows]
        for number, (start, stop) in enumerate(ranges, first_number):
            while start < stop:
                window = windows[bisect_left(stops, start + 1)]
                if not self.windows or self.windows[-1] is not window:
                    self.windows.append(window)
                end, shift = min(stop, window.core.stop), window.words.start
                self._pieces.append((number, len(self.windows) - 1, slice(start - shift, end - shift)))
                start = end

    def pool(self, start: int, stop: int, encode: Encode) -> torch.Tensor:
        """Return (sentences, layers, poolings x width) for a run of sentences. One with no words gets zeros."""
        pieces = self._pieces[bisect_left(self._pieces, (start,)) : bisect_left(self._pieces, (stop,))]
        pooled = [torch.zeros(self._shape, device=self._device)] * (stop - start)
        encoded = iter(encode(self.windows[pieces[0][1] : pieces[-1][1] + 1]) if pieces else ())
        current = -1
        for number, own in groupby(pieces, itemgetter(0)):
            count = 0
            for _, window, words in own:
                if window != current:
                    current, vectors = window, next(encoded)
                part = vectors[words]
                if not count:
                    total, peak, first = part.sum(0), part.amax(0), part[0]
                else:
                    total, peak = total + part.sum(0), torch.maximum(peak, part.amax(0))
                count += len(part)
            pooled[number - start] = torch.cat([total / count, peak, first], -1)
        return torch.stack(pooled)
