"""New text for a teacher to label: passages with other names in the places of those that it found."""

import random
from collections import defaultdict
from collections.abc import Sequence

from kbner.document import Document, Mention
from kbner.pipeline.model import Model

_KEPT_SHARE = 0.3
_KNOWN_NAME_SHARE = 0.5
# A longer mention is a clause, which would not fit into another sentence.
_MOST_WORDS = 5
_LEAST_SCORE = 0.4


class Variants:
    """A student that meets one sentence with many names learns to read the sentence, and not only the names."""

    def __init__(self, teacher: Model, labelled: Sequence[Document], seed: int) -> None:
        self._chance, self._linking = random.Random(seed), teacher.link_kinds
        self._known = [entry.name for entry in teacher.snapshot.entries] if teacher.snapshot else []
        found = defaultdict(set)
        for document in labelled:
            for mention in filter(_can_be_swapped, document.mentions):
                found[mention.label].add(mention.text)
        self._found = {label: sorted(texts) for label, texts in found.items()}

    def text(self, document: Document) -> str:
        """Return one of the labelled documents' text, with each name changed in the same way throughout."""
        changes: dict[str, str] = {}
        parts, done = [], 0
        for mention in filter(_can_be_swapped, document.mentions):
            if mention.start >= done:
                parts += [document.text[done : mention.start], changes.setdefault(mention.text, self._other(mention))]
                done = mention.end
        return "".join(parts) + document.text[done:]

    def _other(self, mention: Mention) -> str:
        if self._chance.random() < _KEPT_SHARE:
            return mention.text
        takes_known = self._known and mention.label in self._linking and self._chance.random() < _KNOWN_NAME_SHARE
        return self._chance.choice(self._known if takes_known else self._found[mention.label])


def _can_be_swapped(mention: Mention) -> bool:
    return (mention.score or 0.0) >= _LEAST_SCORE and len(mention.text.split()) <= _MOST_WORDS
