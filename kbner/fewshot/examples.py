"""The passages that are asked about one at a time, and the annotated ones most like each."""

import math
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from kbner.corpus.sentences import sentence_spans
from kbner.document import Document, Mention, Span
from kbner.encoding.words import split_words

# A table or a list with no full stops is cut, so that every prompt has a bounded length.
_MOST_CHARACTERS = 800


def passages(text: str) -> Iterator[Span]:
    """Yield the sentences that have a letter or a digit, long ones in parts."""
    for start, end in sentence_spans(text):
        while start < end:
            stop = end
            if end - start > _MOST_CHARACTERS:
                limit = start + _MOST_CHARACTERS
                stop = max(text.rfind(" ", start + _MOST_CHARACTERS // 2, limit), 0) or limit
            if any(map(str.isalnum, text[start:stop])):
                yield start, stop
            start = stop


def annotated_passages(documents: Iterable[Document]) -> list[Document]:
    """Return each distinct passage with the mentions that lie within it, widened to whole words as answers are."""
    found: dict[str, Document] = {}
    for document in documents:
        text = document.mined_text
        mentions = sorted(document.mentions, key=lambda mention: (mention.start, -mention.end, mention.label))
        starts = [mention.start for mention in mentions]
        for start, end in passages(text):
            words, inside = split_words(text[start:end]), list[Mention]()
            for mention in mentions[bisect_left(starts, start) : bisect_left(starts, end)]:
                first, stop = words.covering(mention.start - start, mention.end - start)
                if mention.end <= end and first < stop:
                    left, right = int(words.starts[first]), int(words.ends[stop - 1])
                    inside.append(Mention(f"T{len(inside) + 1}", mention.label, left, right, words.text[left:right]))
            found.setdefault(words.text, Document(f"example-{len(found) + 1}", words.text, tuple(inside)))
    return list(found.values())


class Examples:
    """Ranks passages by the cosine of their TF-IDF vectors, which needs no second model."""

    def __init__(self, annotated: Sequence[Document]) -> None:
        self._annotated = annotated
        places = defaultdict(list)
        for number, example in enumerate(annotated):
            for term, weight in _terms(example.text).items():
                places[term].append((number, weight))
        self._index = {}
        squares = np.zeros(len(annotated))
        for term, found in places.items():
            numbers, weights = map(np.array, zip(*found, strict=True))
            rarity = math.log((1 + len(annotated)) / len(found))
            squares[numbers] += (weights * rarity) ** 2
            self._index[term] = numbers, weights * rarity**2
        self._lengths = np.sqrt(np.maximum(squares, 1e-12))

    def nearest(self, text: str, count: int) -> list[Document]:
        """Return the most similar passages, the nearest last, where a language model heeds it most."""
        scores = np.zeros(len(self._annotated))
        for term, weight in _terms(text).items():
            if term in self._index:
                numbers, weights = self._index[term]
                scores[numbers] += weight * weights
        order = np.argsort(-scores / self._lengths, kind="stable")[:count]
        return [self._annotated[number] for number in order[::-1]]


def _terms(text: str) -> dict[str, float]:
    counts = Counter(word.casefold() for word in split_words(text).strings)
    return {term: 1 + math.log(count) for term, count in counts.items()}
