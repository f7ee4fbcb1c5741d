"""Training and applying one member in one trial, with everything that runs can share."""

import shutil
import time
from collections.abc import Collection
from dataclasses import asdict, dataclass, replace
from functools import cache
from pathlib import Path

from filelock import FileLock

from kbner.corpus.dataset import Corpus, load_corpus
from kbner.encoding.device import Device
from kbner.encoding.encoder import Encoder
from kbner.encoding.words import split_words
from kbner.errors import UsageError
from kbner.fewshot.definitions import check_definitions
from kbner.fewshot.finder import open_language_model
from kbner.fewshot.replies import LanguageModel
from kbner.fewshot.settings import FewShotSettings
from kbner.injection.trainable import require_added_names
from kbner.kb.matcher import name_key
from kbner.kb.snapshot import Snapshot
from kbner.keys import digest
from kbner.ner.tagger import vote
from kbner.pipeline.comparison.arms import Member
from kbner.pipeline.comparison.few_shot_arm import ask, few_shot_settings
from kbner.pipeline.comparison.protocol import Trial
from kbner.pipeline.comparison.store import Fit, Fits
from kbner.pipeline.data import TrainingData, combine, content_key
from kbner.pipeline.extend import extend_vocab
from kbner.pipeline.fitting import Fitting, load_encoder
from kbner.pipeline.recipe import METHOD_VERSION, RELATION_SETTINGS, Recipe
from kbner.pipeline.sources import KnowledgeSource, snapshot_of


@dataclass(frozen=True, slots=True)
class Task:
    """A model to train. `settings` is all that decides its predictions, by content and never by name or path."""

    member: Member
    trial: Trial
    recipe: Recipe
    data: TrainingData
    settings: dict[str, object]

    @property
    def key(self) -> str:
        return digest(self.settings)

    @property
    def training_key(self) -> str:
        """The same for tasks that one model answers for."""
        return digest(self.settings | {"hide_test_names": self.settings["hide_test_names"] != "never"})


class Bench:
    def __init__(self, out: Path, db: KnowledgeSource | None, device: Device) -> None:
        self.snapshot = None if db is None else snapshot_of(db)
        self._out, self._db, self._device = out, db, device
        self.vector_folder = out / "cache" / "vectors"
        # Cached per bench, not per class, so that encoders are freed with it.
        self.frozen_encoder = cache(self._load_encoder)
        self._fingerprint = cache(lambda name, window: self.frozen_encoder(name, window).fingerprint())
        self._extra_corpus = cache(lambda path, label_map: load_corpus(path, label_map=label_map or None))

    def check(self, member: Member, labels: Collection[str]) -> None:
        """Refuse a member that cannot be trained, before anything is written."""
        if member.needs_knowledge_base and self.snapshot is None:
            raise UsageError("These arms need a knowledge base. Run `kbner harvest`, give --db, or choose other arms.")
        if member.few_shot:
            check_definitions(member.few_shot.definitions, labels)
            if member.few_shot.endpoint:
                self._language_model(member.few_shot)
            return
        recipe = member.recipe
        encoder = self.frozen_encoder(recipe.encoder, recipe.window)
        if (recipe.new_rows_only or recipe.shared_vector) and not member.extend_vocabulary:
            require_added_names(encoder.model.config)
        for pair in member.extra:
            self._extra_corpus(*pair)

    def task(self, member: Member, trial: Trial, corpus_name: str) -> Task:
        extra = [self._extra_corpus(*pair) for pair in member.extra]
        data = combine([Corpus(corpus_name, trial.train)], extra, (), trial.test)
        contents = {"training_data": data.fingerprint(), "test_data": content_key(trial.test)}
        if member.few_shot:
            asked = few_shot_settings(member.few_shot, self.snapshot, self._device)
            return Task(member, trial, member.recipe, data, asked | contents)
        encoder = self._extended(member.recipe.encoder) if member.extend_vocabulary else member.recipe.encoder
        recipe = replace(
            member.recipe,
            encoder=encoder,
            seed=trial.seed + member.recipe.seed,
            match_features=member.recipe.match_features and self.snapshot is not None,
        )
        reads_names = recipe.match_features or recipe.augment
        settings = {name: value for name, value in asdict(recipe).items() if name not in RELATION_SETTINGS} | {
            "method": METHOD_VERSION,
            "encoder": self._fingerprint(encoder, recipe.window),
            "bfloat16": self._device.bfloat16,
            "knowledge_base": self.snapshot.fingerprint if self.snapshot and reads_names else None,
            "hide_test_names": member.hide_test_names if reads_names else "never",
        }
        return Task(member, trial, recipe, data, settings | contents)

    def run(self, task: Task) -> Fits:
        if asked := task.member.few_shot:
            fit = ask(asked, self._language_model(asked), task.data.main_documents, task.trial.test, self.snapshot)
            return [(task.settings, fit)]
        started = time.perf_counter()
        recipe, snapshot = task.recipe, self.snapshot
        hiding = task.settings["hide_test_names"]
        if snapshot and hiding != "never":
            snapshot = without_test_names(snapshot, task.trial)
        changes_encoder = recipe.updates_encoder or recipe.transfer == "encoder"
        encoder = (
            load_encoder(recipe, self._device)
            if changes_encoder
            else self.frozen_encoder(recipe.encoder, recipe.window)
        )
        work = self._out / "cache" / f"unfinished-{task.training_key}"
        # An encoder trained for this run alone gives vectors that no other run can use.
        model = Fitting(recipe, encoder, snapshot, work if changes_encoder else self.vector_folder, work).run(task.data)

        # With names hidden in training, one model answers for both arms: with them still hidden, and restored.
        variants = {"never": snapshot} if hiding == "never" else {"always": snapshot, "training": self.snapshot}
        test = [(split_words(document.mined_text), document.title) for document in task.trial.test]
        fits: Fits = []
        for variant, names in variants.items():
            votes = [vote(model.taggers, words, title, names) for words, title in test]
            fit = Fit(votes[0][0], [chances for _, chances in votes], time.perf_counter() - started)
            fits.append((task.settings | {"hide_test_names": variant}, fit))
        shutil.rmtree(work, ignore_errors=True)
        return fits

    def lock(self, name: str) -> FileLock:
        return FileLock(self._out / "cache" / "locks" / name)

    def _language_model(self, settings: FewShotSettings) -> LanguageModel:
        """It is not kept between runs, since it may need most of the memory that a training arm does."""
        device = self._device
        return open_language_model(settings, str(device.torch_device), "auto" if device.bfloat16 else "fp32")

    def _load_encoder(self, name: str, window: int | None) -> Encoder:
        return load_encoder(Recipe(encoder=name, window=window), self._device)

    def _extended(self, name: str) -> str:
        assert self._db is not None and self.snapshot is not None
        key = digest(self._fingerprint(name, None), self.snapshot.fingerprint)
        folder = self._out / "cache" / f"extended-{key}"
        with self.lock(key):
            if not folder.is_dir():
                extend_vocab(self._db, folder, encoder=name)
        return str(folder)


def without_test_names(snapshot: Snapshot, trial: Trial) -> Snapshot:
    mentions = {mention.text for document in trial.test for mention in document.mentions}
    hidden = {name_key(name.text) for text in mentions for _, name in snapshot.matcher.candidates(text)}
    return snapshot.without(lambda name: name_key(name) in hidden, "hidden")
