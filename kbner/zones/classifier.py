"""An encoder and a head, which together give each sentence its zones."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import torch
from numpy.typing import NDArray

from kbner.corpus.sentences import sentence_spans
from kbner.document import Document, Sentence
from kbner.encoding.encoder import Encoder
from kbner.encoding.vector_store import VectorStore
from kbner.zones.features import SentenceFeatures
from kbner.zones.head import ZoneHead
from kbner.zones.sentence_vectors import SentenceWindows

MAIN_TASK = "main"
_THRESHOLD = 0.45
# A book is read in blocks of sentences, each with a margin of context, so that memory stays bounded.
_BLOCK = 1000
_MARGIN = 32


@dataclass(frozen=True, slots=True)
class ZoneClassifier:
    """`tasks` holds each task's zones, in the order of the head's outputs."""

    encoder: Encoder = field(repr=False)
    head: ZoneHead = field(repr=False)
    tasks: Mapping[str, Sequence[str]]
    stored_vectors: VectorStore | None = field(default=None, repr=False)

    @property
    def outputs(self) -> list[tuple[str, str]]:
        return [(task, zone) for task, zones in self.tasks.items() for zone in zones]

    def label(self, document: Document, task: str = MAIN_TASK) -> Document:
        """Return the document with at least one zone on each sentence, the likeliest first."""
        document = with_sentences(document)
        if not document.sentences:
            return document
        zones = self.tasks[task]
        sentences = []
        for sentence, row in zip(document.sentences, self.probabilities(document, task), strict=True):
            chosen = np.argsort(-row)[: max((row >= _THRESHOLD).sum(), 1)]
            sentences.append(replace(sentence, zones=tuple(zones[index] for index in chosen)))
        return replace(document, sentences=tuple(sentences))

    def probabilities(self, document: Document, task: str = MAIN_TASK) -> NDArray[np.float32]:
        """Return (sentences, the task's zones) for a document that has sentences."""
        context, device, count = self.head.shape.context, self.encoder.device, len(document.sentences)
        windows, features = SentenceWindows(document, self.encoder, context=context), SentenceFeatures.of(document)
        self.head.eval()
        blocks = []
        for first in range(0, count, _BLOCK):
            start, stop = max(first - _MARGIN, 0), min(first + _BLOCK + _MARGIN, count)
            vectors = windows.pool(start, stop, (self.stored_vectors or self.encoder).encode)
            rows = features.rows(np.arange(start, stop), position=context, headings=self.head.shape.reads_headings)
            given = torch.from_numpy(rows).to(device.torch_device)[None]
            with torch.no_grad(), device.autocast():
                scores = self.head(vectors[None], given, torch.ones_like(given[..., 0], dtype=torch.bool))
            blocks.append(scores.sigmoid().mean(0)[0, first - start :][:_BLOCK].cpu().numpy())
        return np.concatenate(blocks)[:, [owner == task for owner, _ in self.outputs]]


def with_sentences(document: Document) -> Document:
    """Return the document with its own sentences, or else with those found by rule, but none that is skipped."""
    text = document.mined_text
    sentences = document.sentences or [Sentence(*span) for span in sentence_spans(text)]
    return replace(document, sentences=tuple(s for s in sentences if text[s.start : s.end].strip()))
