"""From a recipe and training data to a model in memory. `train` and `compare` both come through here."""

import math
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from kbner.corpus.dataset import Documents
from kbner.corpus.negatives import negative_passages
from kbner.encoding.device import Device
from kbner.encoding.encoder import Encoder
from kbner.encoding.words import split_words
from kbner.errors import UsageError
from kbner.injection.augment import NameSwapper
from kbner.kb.snapshot import Snapshot
from kbner.ner.habits import Habits
from kbner.ner.schedule import Role, Schedule
from kbner.ner.training import Example, Training
from kbner.pipeline.data import Part, TrainingData
from kbner.pipeline.model import Model
from kbner.pipeline.recipe import Recipe
from kbner.pipeline.sources import encoder_location
from kbner.progress import log, track

LEAST_DOCUMENTS_FOR_HOLDOUT = 5
_MAX_HELD_OUT = 100
# More negative text than this many times the main corpus would cost encoding time and hardly be read.
_NEGATIVE_TEXT_RATIO = 5

# Called after each epoch of the last stage, with the model as it stands, the schedule, the epoch and its mean loss.
Watcher = Callable[[Model, Schedule, int, float], None]


def load_encoder(recipe: Recipe, device: Device) -> Encoder:
    return Encoder.load(encoder_location(recipe.encoder), device, recipe.window)


def held_out(data: TrainingData, recipe: Recipe) -> Documents:
    """Choose the training documents that give dev scores when there is no dev set."""
    annotated = [document for document in data.main_documents if document.mentions]
    if data.dev or len(annotated) < LEAST_DOCUMENTS_FOR_HOLDOUT:
        return ()
    # Unannotated documents go in proportion, and only after the annotated ones, so both sides have mentions.
    chance = random.Random(recipe.seed)
    share = min(recipe.holdout, _MAX_HELD_OUT / len(data.main_documents))
    empty = [document for document in data.main_documents if not document.mentions]
    count = max(round(share * len(annotated)), math.ceil(share))
    return (*chance.sample(annotated, count), *chance.sample(empty, round(share * len(empty))))


def extra_parts(data: TrainingData, recipe: Recipe) -> Sequence[Part]:
    """Return the extra corpora as the recipe uses them."""
    if recipe.transfer != "negatives":
        return data.extra
    budget = _NEGATIVE_TEXT_RATIO * sum(len(document.text) for document in data.main_documents) // len(data.extra)
    return [replace(part, documents=negative_passages(part.documents, budget)) for part in data.extra]


@dataclass(frozen=True, slots=True)
class Fitting:
    """`encoder` is changed in place by any recipe that trains it."""

    recipe: Recipe
    encoder: Encoder
    snapshot: Snapshot | None
    vector_folder: Path
    checkpoint_folder: Path | None = None

    def __post_init__(self) -> None:
        if self.recipe.augment and self.snapshot is None:
            raise UsageError("Augmentation takes its names from a knowledge base. Give --db, or drop --augment.")

    def run(self, data: TrainingData, watcher: Watcher | None = None) -> Model:
        late = held_out(data, self.recipe)
        examples = _examples(data.main, Role.MAIN, late)
        extra = _examples(extra_parts(data, self.recipe), Role.EXTRA)
        if extra and self.recipe.transfer == "encoder":
            log.info("Fine-tuning the encoder on %s first.", ", ".join(part.name for part in data.extra))
            recipe = self.recipe.for_first_stage()
            replace(self, recipe=recipe)._stage("first", [replace(example, role=Role.MAIN) for example in extra])
            extra = []
        elif extra and self.recipe.transfer == "silver":
            extra = self._relabelled(extra, examples)
        return self._stage("last", [*examples, *extra, *self._swapped_copies(examples)], watcher)

    def _stage(self, name: str, examples: Sequence[Example], watcher: Watcher | None = None) -> Model:
        features_from = self.snapshot if self.recipe.match_features else None
        training = Training(
            examples, self.encoder, self.recipe, snapshot=features_from, vector_folder=self.vector_folder
        )
        habits = Habits.learn([(e.document, e.words) for e in examples if e.role is not Role.EXTRA])
        model = Model([training.tagger], self.snapshot, habits)
        training.run(
            checkpoint=self.checkpoint_folder and self.checkpoint_folder / f"{name}-stage.safetensors",
            after_epoch=(lambda epoch, loss: watcher(model, training.schedule, epoch, loss)) if watcher else None,
        )
        return model

    def _relabelled(self, extra: Sequence[Example], main: Sequence[Example]) -> list[Example]:
        log.info("Training a first model, to label the extra documents.")
        own_encoder = load_encoder(self.recipe, self.encoder.device) if self.recipe.updates_encoder else self.encoder
        # The first model never reads the held-out documents, or its labels would carry them into their own scores.
        teacher = replace(self, encoder=own_encoder)._stage("first", [e for e in main if e.role is Role.MAIN])
        return [Example(teacher.extract(e.document), e.words, Role.EXTRA) for e in track(extra, "Labelling")]

    def _swapped_copies(self, examples: Sequence[Example]) -> list[Example]:
        if not self.recipe.augment or self.snapshot is None:
            return []
        originals = [example for example in examples if example.role is Role.MAIN]
        swapper = NameSwapper([example.document for example in originals], self.snapshot)
        if not swapper.labels:
            log.warning("No label holds enough knowledge-base names to swap, so there is no augmentation.")
        chance = random.Random(self.recipe.seed)
        return [
            Example(copy, split_words(copy.mined_text), Role.EXTRA, example.annotated)
            for example in originals * self.recipe.augment
            if (copy := swapper.swapped(example.document, chance))
        ]


def _examples(parts: Sequence[Part], role: Role, late: Documents = ()) -> list[Example]:
    late_texts = {document.text for document in late}
    return [
        Example(
            document, split_words(document.mined_text), Role.LATE if document.text in late_texts else role, part.labels
        )
        for part in parts
        for document in part.documents
    ]
