"""From stored probabilities to an arm's mentions in a trial."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cache

from kbner.corpus.dataset import Documents
from kbner.encoding.words import split_words
from kbner.keys import digest
from kbner.ner.decode import decode
from kbner.ner.habits import Habits
from kbner.ner.tagger import mean_probabilities
from kbner.pipeline.comparison.arms import Arm
from kbner.pipeline.comparison.bench import Task
from kbner.pipeline.comparison.store import RunStore
from kbner.pipeline.comparison.summary import Run


class Predictor:
    """Arms and seeds share their documents, so each is split once, and each training set's habits are learnt once."""

    def __init__(self, store: RunStore, labels: Collection[str] | None) -> None:
        self._store, self._labels = store, labels
        self._words = cache(split_words)
        self._habits = cache(self._learn_habits)

    def run(self, arm: Arm, tasks: Sequence[Task]) -> Run:
        """Decode the vote of an arm's members, and record its counts."""
        fits = [self._store.fit(task.key) for task in tasks]
        trial = tasks[0].trial
        habits = self._habits(trial.train) if arm.follow_habits else Habits()
        pairs = []
        for position, document in enumerate(trial.test):
            channels, chances = mean_probabilities([(fit.channels, fit.probabilities[position]) for fit in fits])
            words = self._words(document.mined_text)
            mentions = decode(chances, channels.labels, words, habits, threshold=arm.threshold)
            pairs.append((document, replace(document, mentions=mentions, relations=())))
        settings = {
            "fits": [task.key for task in tasks],
            "threshold": arm.threshold,
            "follow_habits": arm.follow_habits,
        }
        row = (arm.name, trial.fold, trial.seed, len(trial.train))
        self._store.add_run(digest(arm.name, settings), row, settings, pairs)
        answers = sum((Counter(fit.answers) for fit in fits), Counter[str]())
        return Run(trial, pairs, sum(fit.seconds for fit in fits), self._labels, answers)

    def _learn_habits(self, documents: Documents) -> Habits:
        return Habits.learn([(document, self._words(document.mined_text)) for document in documents])
