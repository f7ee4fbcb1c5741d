"""Mentions that take only the letters or only the number of a word, where a corpus annotates `SPM5` or `v1.2` so."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

from kbner.document import Document
from kbner.encoding.words import Words

# (label, first word, end word)
Place = tuple[str, int, int]
# A label, "start" or "end", and whether a mention of another label has its opposite edge on the same word.
Trim = tuple[str, str, bool]

_LETTERS_BEFORE_A_NUMBER = re.compile(r"[^\W\d_]+(?=\d)")
_LEAST_EXAMPLES = 5


def learn_trims(documents: Iterable[tuple[Document, Words]]) -> list[Trim]:
    """Return the cases in which the corpus cuts such a word more often than not."""
    cut: Counter[Trim] = Counter()
    whole: Counter[Trim] = Counter()
    for document, words in documents:
        places = [(mention.label, *words.covering(mention.start, mention.end)) for mention in document.mentions]
        for index, trim, offset in _seams(places, words):
            (cut if getattr(document.mentions[index], trim[1]) == offset else whole)[trim] += 1
    return sorted(trim for trim, count in cut.items() if count >= _LEAST_EXAMPLES and count > whole[trim])


def trimmed_spans(places: Sequence[Place], words: Words, trims: Collection[Trim]) -> list[tuple[int, int]]:
    """Return each place's character offsets."""
    spans = [(int(words.starts[first]), int(words.ends[end - 1])) for _, first, end in places]
    for index, trim, offset in _seams(places, words) if trims else ():
        start, end = spans[index]
        if trim in trims and start < offset < end:
            spans[index] = (offset, end) if trim[1] == "start" else (start, offset)
    return spans


def _seams(places: Sequence[Place], words: Words) -> Iterator[tuple[int, Trim, int]]:
    """Yield each place with letters and a number in a word at its edge, the case, and where the two meet."""
    edges = [
        (index, label, side, word)
        for index, (label, first, end) in enumerate(places)
        for side, word in (("start", first), ("end", end - 1))
        if first < end
    ]
    labels_at = defaultdict(set)
    for _, label, side, word in edges:
        labels_at[side, word].add(label)
    for index, label, side, word in edges:
        if letters := _LETTERS_BEFORE_A_NUMBER.match(words.strings[word]):
            shared = bool(labels_at["end" if side == "start" else "start", word] - {label})
            yield index, (label, side, shared), int(words.starts[word]) + letters.end()
