"""Training a zone classifier, on a frozen encoder's stored vectors or together with its encoder."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits
from torch.nn.utils.rnn import pad_sequence

from kbner.document import Document
from kbner.encoding.encoder import Encoder
from kbner.encoding.loop import Job, ParameterGroup, fit
from kbner.encoding.vector_store import VectorStore
from kbner.encoding.windows import Window
from kbner.injection.trainable import trainable_parts
from kbner.ner.schedule import weight_decay
from kbner.progress import track
from kbner.zones.classifier import MAIN_TASK, ZoneClassifier
from kbner.zones.crops import Crop, plan_epochs
from kbner.zones.features import SentenceFeatures
from kbner.zones.head import ZoneHead, ZoneHeadShape
from kbner.zones.oversampling import ml_ros
from kbner.zones.sentence_vectors import SentenceWindows
from kbner.zones.settings import ZoneSettings

_LEARNING_RATE = 3e-3
# A zone's sentences weigh (all others / its own) to this power: 1 would balance them fully, and cost much precision.
_BALANCE = 0.25
_DOCUMENTS_FOR_STANDARDISING = 32
_SENTENCES_FOR_STANDARDISING = 64


@dataclass(frozen=True, slots=True)
class ZoneDataset:
    """Documents that teach some zones of one task. A sentence with no zone is only context for its neighbours.

    One that is `extra` is sampled, and never outweighs the others. `from_headings` says that headings gave its zones.
    """

    name: str
    documents: Sequence[Document]
    zones: Sequence[str]
    task: str = MAIN_TASK
    extra: bool = False
    from_headings: bool = False


class ZoneTraining:
    """One classifier's training. `classifier` can predict at any point."""

    def __init__(
        self, datasets: Sequence[ZoneDataset], encoder: Encoder, settings: ZoneSettings, vector_folder: Path
    ) -> None:
        self._settings, self._encoder = settings, encoder
        self._store = None if settings.finetune else VectorStore(vector_folder, encoder)
        self._datasets = [dataset for dataset in datasets for _ in dataset.documents]
        documents = [document for dataset in datasets for document in dataset.documents]
        self._windows = [SentenceWindows(document, encoder, context=settings.context) for document in documents]
        self._features = [SentenceFeatures.of(document) for document in documents]
        self._vectors: list[torch.Tensor] = []

        tasks = {
            d.task: sorted({z for other in datasets if other.task == d.task for z in other.zones}) for d in datasets
        }
        torch.manual_seed(settings.seed)
        reads_headings = settings.context and not all(dataset.from_headings for dataset in datasets)
        outputs = sum(map(len, tasks.values()))
        head = ZoneHead(ZoneHeadShape(*encoder.vector_shape, outputs, settings.context, reads_headings))
        self.classifier = ZoneClassifier(encoder, head.to(encoder.device.torch_device), tasks, self._store)

        random = np.random.default_rng(settings.seed)
        self._targets, self._weights = [], []
        for dataset in datasets:
            targets, weights = _lessons(dataset, self.classifier.outputs, settings.oversample, random)
            lengths = [len(document.sentences) for document in dataset.documents]
            self._targets += torch.from_numpy(targets).split(lengths)
            self._weights += torch.from_numpy(weights).split(lengths)
        self.epochs = plan_epochs(
            [features.is_heading for features in self._features], [d.extra for d in self._datasets], settings, random
        )

    def run(
        self, *, checkpoint: Path | None = None, after_epoch: Callable[[int, float], None] | None = None
    ) -> ZoneClassifier:
        head = self.classifier.head
        windows = [window for document in self._windows for window in document.windows]
        if self._store:
            # One stream serves all, since pooling a whole document reads exactly its own windows.
            stream = self._store.encode(windows)
            self._vectors = [
                document.pool(0, len(targets), lambda _: stream).half().cpu()
                for document, targets in zip(track(self._windows, "Pooling sentences"), self._targets, strict=True)
            ]
        self._standardise()
        decay = weight_decay(_LEARNING_RATE, sum(map(len, self.epochs)))
        groups = [ParameterGroup(list(head.parameters()), _LEARNING_RATE, decay)]
        with ExitStack() as stack:
            if not self._store:
                ids = np.unique(np.concatenate([window.ids for window in windows]))
                groups += stack.enter_context(trainable_parts(self._encoder.model, ids, new_rows_only=False))
            job = Job("Training", groups, self.epochs, self._loss, self._settings.seed)
            fit(job, checkpoint=checkpoint, after_epoch=after_epoch)
        return self.classifier

    def _standardise(self) -> None:
        sample = []
        for index in np.random.default_rng(0).permutation(len(self._windows))[:_DOCUMENTS_FOR_STANDARDISING]:
            count = min(len(self._targets[index]), _SENTENCES_FOR_STANDARDISING)
            sample.append(
                self._vectors[index] if self._store else self._windows[index].pool(0, count, self._encoder.encode)
            )
        self.classifier.head.layer_groups.standardise_by(torch.cat(sample).float())

    def _loss(self, crops: Sequence[Crop]) -> torch.Tensor:
        device = self._encoder.device
        columns = zip(*map(self._read, crops), strict=True)
        vectors, features, targets, weights, present = (
            pad_sequence(list(column), batch_first=True).to(device.torch_device) for column in columns
        )
        with device.autocast():
            scores = self.classifier.head.train()(vectors.float(), features, present)
        return binary_cross_entropy_with_logits(scores, targets.expand_as(scores), weights, reduction="sum") / (
            len(scores) * present.sum()
        )

    def _read(self, crop: Crop) -> tuple[torch.Tensor, ...]:
        index, sentences = crop.document, crop.sentences
        if self._store:
            vectors = self._vectors[index][sentences]
        else:
            start, stop = int(sentences[0]), int(sentences[-1]) + 1
            vectors = self._windows[index].pool(start, stop, self._encode_for_training)[sentences - start]
        # Where headings gave the answers, they must not give them away.
        headings = crop.shows_headings and not self._datasets[index].from_headings
        features = torch.from_numpy(
            self._features[index].rows(sentences, position=crop.shows_position, headings=headings)
        )
        present = torch.ones(len(sentences), dtype=torch.bool)
        return vectors, features, self._targets[index][sentences], self._weights[index][sentences], present

    def _encode_for_training(self, windows: Sequence[Window]) -> Iterable[torch.Tensor]:
        self._encoder.model.train()
        return self._encoder.word_vectors(windows)


def _lessons(
    dataset: ZoneDataset, outputs: Sequence[tuple[str, str]], oversample: float, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Return the target of each sentence at each output, and its weight, which is 0 where the dataset does not say."""
    sentences = [sentence for document in dataset.documents for sentence in document.sentences]
    taught = np.array([task == dataset.task and zone in dataset.zones for task, zone in outputs])
    targets = np.array([[zone in sentence.zones for _, zone in outputs] for sentence in sentences]) & taught
    labelled = targets.any(1)
    copies = labelled.astype(np.int64)
    # A clone has the neighbours of its original, so it is the same lesson again, and becomes a weight.
    copies[labelled] += ml_ros(targets[labelled], oversample, random)
    counts = np.maximum(copies @ targets, 1)
    balance = np.maximum((copies.sum() - counts) / counts, 1) ** _BALANCE
    weights = copies[:, None] * taught * np.where(targets, balance, 1)
    return targets.astype(np.float32), weights.astype(np.float32)
