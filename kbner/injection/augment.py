"""Augmentation: copies of documents in which known names give way to others of the same kind."""

import random
import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import accumulate

from kbner.document import Document, Mention
from kbner.injection.match_features import is_ordinary
from kbner.kb.snapshot import Snapshot

# A label with few distinct names, such as workflow managers, is a closed list: a random name would mislead.
_LEAST_DISTINCT_NAMES = 10
_LEAST_KNOWN_SHARE = 0.3
_MAX_NAME_WORDS = 2


class NameSwapper:
    """Learns from a corpus which labels hold knowledge-base names, and swaps those mentions."""

    def __init__(self, documents: Sequence[Document], snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        texts = defaultdict(set)
        for document in documents:
            for mention in document.mentions:
                texts[mention.label].add(mention.text)
        self.labels = {
            label
            for label, distinct in texts.items()
            if sum(self._kinds(text) is not None for text in distinct)
            >= max(_LEAST_DISTINCT_NAMES, _LEAST_KNOWN_SHARE * len(distinct))
        }
        pools = defaultdict(set)
        for entry in snapshot.entries:
            name = entry.name
            if name[0].isalnum() and len(name.split()) <= _MAX_NAME_WORDS and not is_ordinary(name, snapshot):
                for kind in entry.kinds or ("",):
                    pools[kind].add(name)
        self._pools = {kind: sorted(names) for kind, names in pools.items()}

    def swapped(self, document: Document, chance: random.Random) -> Document | None:
        """Return a copy in which each such name is another throughout, or None if the document has none."""
        replacements = {}
        for text in sorted({mention.text for mention in document.mentions if mention.label in self.labels}):
            if kinds := [kind for kind in self._kinds(text) or () if kind in self._pools]:
                replacements[text] = chance.choice(self._pools[chance.choice(kinds)])
        return _substitute(document, replacements) if replacements else None

    def _kinds(self, text: str) -> list[str] | None:
        candidates = self._snapshot.matcher.candidates(text)
        if not candidates or is_ordinary(text, self._snapshot):
            return None
        return [kind for entry, _ in candidates for kind in entry.kinds or ("",)]


def _substitute(document: Document, replacements: Mapping[str, str]) -> Document:
    names = "|".join(map(re.escape, sorted(replacements, key=len, reverse=True)))
    edges = sorted({edge for mention in document.mentions for edge in (mention.start, mention.end)})
    hits = [
        hit
        for hit in re.finditer(rf"(?<![^\W_])(?:{names})(?![^\W_])", document.text)
        # A name that holds the edge of another mention cannot be replaced without losing that mention.
        if bisect_right(edges, hit.start()) == bisect_left(edges, hit.end())
    ]
    ends = [0, *(hit.end() for hit in hits)]
    pieces = (document.text[after : hit.start()] + replacements[hit[0]] for after, hit in zip(ends, hits, strict=False))
    text = "".join(pieces) + document.text[ends[-1] :]
    shifts = [0, *accumulate(len(replacements[hit[0]]) - len(hit[0]) for hit in hits)]

    def shifted(edge: int) -> int:
        return edge + shifts[bisect_right(ends, edge) - 1]

    def moved(mention: Mention) -> Mention:
        start, end = shifted(mention.start), shifted(mention.end)
        return replace(mention, start=start, end=end, text=text[start:end], fragments=(), links=())

    skipped = tuple((shifted(start), shifted(end)) for start, end in document.skipped)
    return Document(f"{document.id}-swapped", text, tuple(map(moved, document.mentions)), skipped=skipped)
