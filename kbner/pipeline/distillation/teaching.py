"""A teacher's labelling, within its time."""

import random
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, groupby

import numpy as np
import torch

from kbner.document import Document
from kbner.encoding.backend import Vectors, WordEncoder, encode_together
from kbner.encoding.words import Indices, split_words
from kbner.ner.decode import decode
from kbner.ner.student import Lesson
from kbner.ner.tagger import input_features, vote
from kbner.pipeline.distillation.choosing import Chooser, Passage
from kbner.pipeline.distillation.variants import Variants
from kbner.pipeline.model import Model
from kbner.progress import log, progress
from kbner.relations.relater import Reading, vote_on_relations

_HINT_WIDTH = 256
_PILOT_CHARACTERS = 30_000
# Shares of the time: for passages from each source in turn, and for each round of the most promising.
_SAMPLED_SHARE, _PROMISING_SHARES = 0.2, (0.1, 0.15, 0.25)
# Variants get the rest of the time, but say little that is new once they are this many times the text.
_MOST_VARIANTS = 4
# Bounds how far one text can overrun the time.
_PASSAGES_AT_ONCE = 16
_FAINTEST_RELATION = 0.01


@dataclass(frozen=True, slots=True)
class Labelled:
    """`document` holds every relation that is not negligible."""

    source: int
    document: Document
    lesson: Lesson


class Teacher:
    def __init__(self, model: Model, sample: Sequence[Passage]) -> None:
        """The main directions of the word vectors in `sample` are those that hints keep."""
        self.model = model
        self.match_scheme = next(filter(None, (tagger.match_scheme for tagger in model.taggers)), None)
        self.channels = vote(model.taggers, split_words(""), "", model.snapshot)[0]
        self._hinting = model.taggers[0].encoder
        encoded = encode_together(self._hinting, [split_words(passage.text) for passage in sample])
        vectors = torch.cat([_flat(part) for text in encoded for part in text.vectors])
        self._centre, spread = vectors.mean(0), vectors.std(0, correction=0).clamp(min=1e-3)
        standard = (vectors - self._centre) / spread
        directions = torch.svd_lowrank(standard, min(_HINT_WIDTH, *vectors.shape))[2]
        self._to_hints = directions / spread[:, None] / (standard @ directions).std(correction=0).clamp(min=1e-3)

    def label(self, text: str, title: str) -> tuple[Document, Lesson]:
        model, words, hints = self.model, split_words(text), []
        readings = [Reading(relater, words) for relater in model.relaters]

        def take_hints(encoder: WordEncoder, vectors: Vectors) -> None:
            if encoder is self._hinting:
                hints.append(((_flat(vectors) - self._centre) @ self._to_hints).half().cpu().numpy())

        listeners = [take_hints, *(reading.overhear for reading in readings)]
        _, chances = vote(model.taggers, words, title, model.snapshot, listeners)
        mentions = decode(chances, self.channels.labels, words, model.habits)
        # Without scores, the doubt about the mentions stays out of their relations' chances.
        taken_as_given = Document("passages", text, tuple(replace(m, score=None) for m in mentions), title=title)
        document = replace(vote_on_relations(readings, taken_as_given, _FAINTEST_RELATION), mentions=mentions)
        features = input_features(words, title, self.match_scheme, model.snapshot)
        return document, Lesson(words, features.astype(np.float16), chances.astype(np.float16), np.concatenate(hints))


class Labelling:
    """Spends a teacher's time: on a sample, on the passages that this shows to be promising, and on variants."""

    def __init__(self, model: Model, passages: Sequence[Passage], seed: int) -> None:
        self._passages, self._seed = passages, seed
        self._chooser = Chooser(passages, np.random.default_rng(seed))
        self._pilot = self._chooser.sample(_PILOT_CHARACTERS)
        torch.manual_seed(seed)
        self.teacher = Teacher(model, [passages[index] for index in self._pilot])
        self._labelled: list[Labelled] = []
        self._characters = 0

    def run_until(self, deadline: float) -> list[Labelled]:
        started = time.monotonic()
        seconds, shown = max(deadline - started, 0), 0
        with progress("Labelling (seconds)", round(seconds)) as advance:

            def has_time() -> bool:
                nonlocal shown
                passed = int(time.monotonic() - started)
                advance(passed - shown)
                shown = passed
                return time.monotonic() < deadline

            def characters_for(share: float) -> float:
                return self._characters / (time.monotonic() - started) * seconds * share

            self._label(self._pilot, lambda: True)
            self._label(self._chooser.sample(characters_for(_SAMPLED_SHARE)), has_time)
            sample = list(self._labelled)
            for share in _PROMISING_SHARES:
                self._label(self._chooser.most_promising(characters_for(share)), has_time)
            real, total = self._characters, sum(len(passage.text) for passage in self._passages)
            self._label_variants(sample, has_time)
        sizes = (f"{count:,}" for count in (real, total, self._characters - real))
        log.info("The teacher labelled %s of %s characters, and %s of variants.", *sizes)
        return self._labelled

    def _label(self, chosen: Indices, has_time: Callable[[], bool]) -> None:
        """A document's passages are read as one text, since some word features count over all of it."""
        for _, group in groupby(sorted(chosen.tolist()), lambda index: self._passages[index].document):
            of_document = list(group)
            for at in range(0, len(of_document), _PASSAGES_AT_ONCE):
                if not has_time():
                    return
                indices = of_document[at : at + _PASSAGES_AT_ONCE]
                first, texts = self._passages[indices[0]], [self._passages[index].text for index in indices]
                found = self._add(first.source, "\n".join(texts), first.title).mentions
                for index, text, end in zip(indices, texts, accumulate(len(t) + 1 for t in texts), strict=True):
                    self._chooser.record(index, [m.label for m in found if end - len(text) - 1 <= m.start < end])

    def _label_variants(self, sample: Sequence[Labelled], has_time: Callable[[], bool]) -> None:
        """Draw a source by how densely its sample held mentions, and one of its texts likewise."""
        variants = Variants(self.teacher.model, [item.document for item in self._labelled], self._seed)
        sampled, labelled = _by_source(sample), _by_source(self._labelled)
        sources = {source: _density(documents) ** 2 for source, documents in sampled.items()}
        chance, enough = random.Random(self._seed), (1 + _MOST_VARIANTS) * self._characters
        while any(sources.values()) and self._characters < enough and has_time():
            [source] = chance.choices(list(sources), list(sources.values()))
            [document] = chance.choices(labelled[source], [_density([each]) ** 2 for each in labelled[source]])
            self._add(source, variants.text(document), document.title)

    def _add(self, source: int, text: str, title: str) -> Document:
        document, lesson = self.teacher.label(text, title)
        self._labelled.append(Labelled(source, document, lesson))
        self._characters += len(text)
        return document


def _by_source(items: Sequence[Labelled]) -> dict[int, list[Document]]:
    documents = defaultdict(list)
    for item in items:
        documents[item.source].append(item.document)
    return documents


def _density(documents: Sequence[Document]) -> float:
    return sum(len(document.mentions) for document in documents) / sum(len(document.text) for document in documents)


def _flat(vectors: Vectors) -> torch.Tensor:
    return torch.as_tensor(vectors).flatten(1)
