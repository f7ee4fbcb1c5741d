"""Training a tagger, on a frozen encoder's stored vectors or together with its encoder."""

import math
from collections.abc import Callable, Collection, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence

from kbner.document import Document
from kbner.encoding.backend import VectorSource
from kbner.encoding.encoder import Encoder
from kbner.encoding.loop import Job, ParameterGroup, fit
from kbner.encoding.vector_store import VectorStore
from kbner.encoding.words import Indices, Words
from kbner.injection.match_features import MatchScheme
from kbner.injection.trainable import trainable_parts
from kbner.kb.snapshot import Snapshot
from kbner.ner.chain import OUTSIDE
from kbner.ner.channels import UNANNOTATED, Channels
from kbner.ner.crops import CROP_WORDS, Crops
from kbner.ner.head import Head, HeadShape
from kbner.ner.loss import path_loss
from kbner.ner.schedule import Role, Schedule, weight_decay
from kbner.ner.settings import Settings
from kbner.ner.tagger import Tagger, input_features
from kbner.progress import track

_WINDOWS_FOR_STANDARDISING = 64
# The size of an adversarial change, in standard deviations of a vector's components.
_NUDGE = 0.08


@dataclass(frozen=True, slots=True)
class Example:
    """A training document. `annotated` names the labels that its corpus marks; None means all."""

    document: Document
    words: Words
    role: Role = Role.MAIN
    annotated: Collection[str] | None = None


class Training:
    """One tagger's training. `tagger` can predict at any point, which is how dev scores are made."""

    def __init__(
        self,
        examples: Sequence[Example],
        encoder: Encoder,
        settings: Settings,
        *,
        snapshot: Snapshot | None,
        vector_folder: Path,
    ) -> None:
        self._settings, self._encoder = settings, encoder
        self._store = None if settings.updates_encoder else VectorStore(vector_folder, encoder)
        channels = Channels.needed_by((example.document, example.words) for example in examples)
        scheme = MatchScheme.of(snapshot) if snapshot else None

        # Every document's words in one run, a role's documents together, so that a batch is an array of positions.
        examples = [example for role in Role for example in examples if example.role is role]
        features, tags = [], []
        self._windows, self._window_starts, self._window_roles = [], [], []
        words_by_role = dict.fromkeys(Role, 0)
        for example in track(examples, "Preparing documents"):
            features.append(input_features(example.words, example.document.title, scheme, snapshot).astype(np.float16))
            tags.append(channels.tags(example.document, example.words, example.annotated))
            for window in encoder.windower.windows(example.words):
                self._windows.append(window)
                self._window_starts.append(sum(words_by_role.values()) + window.words.start)
                self._window_roles.append(example.role)
            words_by_role[example.role] += len(example.words)
        self._features, self._tags = np.concatenate(features), np.concatenate(tags)

        self._crops = Crops(self._tags.max(1) > OUTSIDE, words_by_role)
        words = self._crops.words_per_epoch if self._store else len(self._tags) - words_by_role[Role.EXTRA]
        windows = len(self._windows) - self._window_roles.count(Role.EXTRA)
        self.schedule = Schedule.for_corpus(words, math.ceil(words / CROP_WORDS) if self._store else windows, settings)
        torch.manual_seed(settings.seed)
        readers = min(self.schedule.readers, len(encoder.layers))
        shape = HeadShape(*encoder.vector_shape, self._features.shape[1], len(channels), readers)
        self._head = Head(shape, self.schedule.dropout).to(encoder.device.torch_device)
        self.tagger = Tagger(encoder, self._head, channels, scheme, self._store)

    def run(self, *, checkpoint: Path | None = None, after_epoch: Callable[[int, float], None] | None = None) -> Tagger:
        settings, head = self._settings, self._head
        random = np.random.default_rng(settings.seed)
        units = self._crops.draw if self._store else self._whole_windows
        epochs = [self.schedule.batches(units(random), epoch, random) for epoch in range(self.schedule.epochs)]
        decay = weight_decay(settings.learning_rate, sum(map(len, epochs)))
        groups = [ParameterGroup(list(head.parameters()), settings.learning_rate, decay)]
        with ExitStack() as stack:
            loss = self._frozen_loss(self._store) if self._store else self._finetuning_loss
            self._standardise(self._store or self._encoder, random)
            if not self._store:
                groups += stack.enter_context(
                    trainable_parts(
                        self._encoder.model,
                        np.unique(np.concatenate([window.ids for window in self._windows])),
                        new_rows_only=settings.new_rows_only,
                        shared_vector=settings.shared_vector,
                        learning_rate=settings.encoder_learning_rate,
                    )
                )
            job = Job("Training", groups, epochs, loss, settings.seed, settings.warm_up)
            fit(job, checkpoint=checkpoint, after_epoch=after_epoch)
        return self.tagger

    def _standardise(self, source: VectorSource, random: np.random.Generator) -> None:
        sample = [self._windows[index] for index in random.permutation(len(self._windows))[:_WINDOWS_FOR_STANDARDISING]]
        self._head.layer_groups.standardise_by(torch.cat(list(source.encode(sample))))

    def _whole_windows(self, _: np.random.Generator) -> dict[Role, Sequence[Indices]]:
        return {role: list(np.flatnonzero([given is role for given in self._window_roles])) for role in Role}

    def _frozen_loss(self, store: VectorStore) -> Callable[[Indices], torch.Tensor]:
        row_of_word, rows = store.core_rows(self._windows), store.rows()

        def loss(positions: Indices) -> torch.Tensor:
            arrays = (
                rows[row_of_word[positions]],
                self._features[positions],
                self._tags[positions],
                self._crops.weights(positions),
            )
            return self._loss(*map(torch.from_numpy, arrays))

        return loss

    def _finetuning_loss(self, batch: Indices) -> torch.Tensor:
        windows = [self._windows[index] for index in batch]
        spans = [slice(start := self._window_starts[index], start + self._windows[index].word_count) for index in batch]
        features = pad_sequence([torch.from_numpy(self._features[span]) for span in spans], batch_first=True)
        tags = pad_sequence([torch.from_numpy(self._tags[span]) for span in spans], True, UNANNOTATED)
        self._encoder.model.train()
        return self._loss(self._encoder.word_vectors(windows), features, tags, torch.ones(len(batch)))

    def _loss(
        self, vectors: torch.Tensor, features: torch.Tensor, tags: torch.Tensor, weights: torch.Tensor
    ) -> torch.Tensor:
        device = self._encoder.device
        vectors, features, tags, weights = (part.to(device.torch_device) for part in (vectors, features, tags, weights))
        head = self._head.train()

        def loss(groups: Sequence[torch.Tensor]) -> torch.Tensor:
            with device.autocast():
                scores = head.read(groups, features.float())
            by_row = path_loss(scores, tags.repeat(1, 1, len(groups)))
            return (by_row * weights).sum() / (len(groups) * tags.shape[:2].numel())

        groups = head.layer_groups(vectors.float())
        if not self.schedule.adversarial:
            return loss(groups)
        # The batch is learnt twice: as it is, here, and then nudged in the direction that hurts most.
        groups = [group.requires_grad_() for group in groups]
        loss(groups).backward()
        return loss([_nudged(group) for group in groups])


def _nudged(vectors: torch.Tensor) -> torch.Tensor:
    assert vectors.grad is not None
    direction = torch.nn.functional.normalize(vectors.grad.flatten(1)).view_as(vectors)
    return vectors.detach().add(direction, alpha=_NUDGE * math.sqrt(vectors[0].numel()))
