"""Negative examples: the stretches of a corpus in which its annotators found nothing."""

import hashlib
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import accumulate

from kbner.corpus.sentences import sentence_spans
from kbner.document import Document

_SHORTEST, _LONGEST = 200, 2000


def negative_passages(documents: Iterable[Document], characters: int) -> tuple[Document, ...]:
    """Draw runs of sentences with no mention, evenly, up to about `characters`. A smaller draw is part of a larger."""
    passages = [passage for document in documents for passage in _unannotated(document)]
    passages.sort(key=lambda passage: hashlib.sha256(passage.text.encode()).digest())
    return tuple(passages[: bisect_left(list(accumulate(len(passage.text) for passage in passages)), characters) + 1])


def _unannotated(document: Document) -> Iterator[Document]:
    text = document.mined_text
    marked = bytearray(len(text))
    for mention in document.mentions:
        marked[mention.start : mention.end] = b"\1" * (mention.end - mention.start)
    runs: list[tuple[int, int]] = []
    extends = False
    for start, end in sentence_spans(text):
        if 1 in marked[start:end]:
            extends = False
        elif extends and end - runs[-1][0] <= _LONGEST:
            runs[-1] = (runs[-1][0], end)
        else:
            runs.append((start, end))
            extends = True
    return (Document(f"{document.id}-{start}", text[start:end]) for start, end in runs if end - start >= _SHORTEST)
