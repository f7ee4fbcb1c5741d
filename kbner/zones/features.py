"""What an encoder's vectors do not say about a sentence: its look, its position and the heading above it."""

import re
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from kbner.corpus.headings import Role, depth_of_number, is_caption, role_of
from kbner.document import Document
from kbner.encoding.words import Indices

Features = NDArray[np.float32]

OTHER_PART = "Other"
PARTS = ("Abstract", "Introduction", "Methods", "Results", "Discussion", "Conclusion", OTHER_PART)
_CLOSING_PARTS = {"Discussion": re.compile("discussion", re.I), "Conclusion": re.compile("conclu", re.I)}
_CUES = [
    re.compile(pattern)
    for pattern in (
        r"\[\s?\d{1,3}\s?[\],–−-]",
        r"\bet\s{1,3}al\b|[A-Z][a-z]{1,20},? \(?(?:19|20)\d\d[a-z]?[);]",
        r"[a-z)][.,]\s?\d{1,3}(?:[,–−-]\s?\d{1,3}){0,9}(?:\s|\Z)|\A\d{1,3}[,–−\s]",
        r"(?i)\b(?:fig(?:ure)?s?|tables?)\b",
        r"(?i)\b(?:we|our|here(?:in)?|(?:this|present)\s{1,3}(?:work|study|paper))\b",
        r"\b(?:was|were)\b",
        r"\b(?:ha(?:s|ve)\s{1,3}been|previous|reported)",
        r"\b(?:may|might|could|likely|because|due|attributed|explained)\b",
        r"@|https?:|©|doi",
        r"[.!?]\Z",
    )
]
_LENGTHS = np.log([10, 30, 80, 200, 500])
_POSITIONS = np.linspace(0, 1, 9)
_DISTANCES = np.log([1, 3, 10, 30])
_LONGEST_HEADING = 120
# A text this short is an excerpt, in which a sentence's position says nothing about its place in the paper.
_FEWEST_SENTENCES_OF_A_PAPER = 40
_LOOK_WIDTH = len(_CUES) + 5 + len(_LENGTHS)
FEATURE_COUNT = _LOOK_WIDTH + len(_POSITIONS) + len(_DISTANCES) + len(PARTS) + len(_DISTANCES)


@dataclass(frozen=True, slots=True)
class SentenceFeatures:
    """A row for each sentence, in groups that can be hidden, so that a model learns to do without them."""

    look: Features
    position: Features
    section: Features
    is_heading: NDArray[np.bool_]

    @classmethod
    def of(cls, document: Document) -> Self:
        texts = [document.text[sentence.start : sentence.end] for sentence in document.sentences]
        numbers = np.arange(len(texts))
        position = np.hstack([_bumps(numbers / len(texts), _POSITIONS), _bumps(np.log1p(numbers), _DISTANCES)])
        opened = [part_opened_by(text) for text in texts]
        declared = {section.start: part for section in document.sections if (part := part_opened_by(section.title))}
        section = np.zeros((len(texts), len(PARTS) + len(_DISTANCES)), dtype=np.float32)
        part, since = None, 0
        for number, sentence in enumerate(document.sentences):
            if new := opened[number] or declared.get(sentence.start):
                part, since = new, number
            if part:
                section[number, PARTS.index(part)] = 1
                section[number, len(PARTS) :] = _bumps(np.log1p([number - since]), _DISTANCES)
        is_heading = [
            bool(part) or (len(text) <= _LONGEST_HEADING and text[-1] not in ".:!?")
            for text, part in zip(texts, opened, strict=True)
        ]
        look = np.array([_look(text) for text in texts], dtype=np.float32)
        return cls(look, position * (len(texts) >= _FEWEST_SENTENCES_OF_A_PAPER), section, np.array(is_heading))

    def rows(self, sentences: Indices, *, position: bool, headings: bool) -> Features:
        return np.hstack(
            [self.look[sentences], self.position[sentences] * position, self.section[sentences] * headings]
        )


def part_opened_by(heading: str) -> str | None:
    """Return which of `PARTS` a heading opens, or None for one that may be anything."""
    role = role_of(heading)
    if role in (Role.OTHER, Role.REFERENCES):
        return next((part for part, pattern in _CLOSING_PARTS.items() if pattern.search(heading)), OTHER_PART)
    return role.value.title() if role else None


def _look(text: str) -> list[float]:
    shares = [sum(map(test, text)) / len(text) for test in (str.isdigit, str.isupper)]
    return [
        *(bool(cue.search(text)) for cue in _CUES),
        *(is_caption(text), bool(depth_of_number(text)), text[0].islower()),
        *(min(5 * share, 1.0) for share in shares),
        *_bumps(np.log([len(text)]), _LENGTHS)[0],
    ]


def _bumps(values: NDArray[np.float64], knots: NDArray[np.float64]) -> Features:
    """Share each value between its two nearest knots, so that a linear layer can learn any curve of it."""
    return np.stack([np.interp(values, knots, peak) for peak in np.eye(len(knots))], 1).astype(np.float32)
