"""Protocols: which documents each run trains and tests on, and with which seed."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from kbner.corpus.dataset import Corpus, Documents, without
from kbner.errors import UsageError

DEFAULT_FOLDS = 4
DEFAULT_SEEDS = (1, 2)
# One test set needs more: two runs that agree by chance would hide the luck of training.
FIXED_TEST_SEEDS = (1, 2, 3, 4, 5)

# The BioToFlow paper's protocol, and Table 10's settings. It tests on a quarter, and validates on a third of the rest.
PAPER_SEEDS = (1, 8, 22, 42, 100)
PAPER_SETTINGS: dict[str, Any] = {
    "window": 256,
    "steps": 4000,
    "learning_rate": 1e-3,
    "dropout": 0.0,
    "warm_up": 0.0,
    "holdout": 0.0,
}
_PAPER_SPLITS = 5


@dataclass(frozen=True, slots=True)
class Trial:
    """One run of an arm. Trials of the same `fold` have the same test documents."""

    fold: int
    seed: int
    train: Documents
    test: Documents


@dataclass(frozen=True, slots=True)
class Protocol:
    description: str
    trials: tuple[Trial, ...]

    def with_fewer_documents(self, size: int) -> tuple[Trial, ...]:
        """Return the trials with `size` training documents each. A smaller set is always part of a larger one."""
        available = min(len(trial.train) for trial in self.trials)
        if not 0 < size <= available:
            raise UsageError(f"The learning curve asks for {size} documents. Give sizes from 1 to {available}.")
        return tuple(
            replace(trial, train=_shuffled(trial.train, f"{trial.fold} {trial.seed}", annotated_first=True)[:size])
            for trial in self.trials
        )


def cross_validation(corpus: Corpus, folds: int, seeds: Sequence[int]) -> Protocol:
    """Sort the documents by id; fold k tests on every `folds`-th from the k-th. Any test split is left untouched."""
    documents = _by_id(corpus.train + corpus.dev)
    if not 2 <= folds <= len(documents) // 2:
        raise UsageError(
            f"{len(documents)} documents cannot make {folds} folds. Give 2 or more folds of 2 or more, or --test."
        )
    trials = (
        Trial(fold, seed, without(documents, documents[fold::folds]), documents[fold::folds])
        for seed in seeds
        for fold in range(folds)
    )
    return Protocol(f"{folds}-fold cross-validation over {len(documents)} documents, {_seeds(seeds)}", tuple(trials))


def fixed_test(corpus: Corpus, test: Documents, seeds: Sequence[int]) -> Protocol:
    train = _by_id(without(corpus.train + corpus.dev, test))
    description = f"{len(train)} training and {len(test)} test documents, {_seeds(seeds)}"
    return Protocol(description, tuple(Trial(0, seed, train, test) for seed in seeds))


def paper_protocol(corpus: Corpus, test: Documents, seeds: Sequence[int]) -> Protocol:
    """A fixed test set, and five splits of the rest, the corpus's own where it has several."""
    pool = _by_id(without(corpus.train + corpus.dev, test))
    if len(pool) < 6:
        raise UsageError(f"{len(pool)} documents are too few for the paper's protocol. Give at least 6.")
    if not test:
        test = _by_id(_shuffled(pool, "test")[: round(len(pool) / 4)])
        pool = without(pool, test)
    dev_sets = list(corpus.dev_sets)
    own = len(dev_sets)
    if own <= 1:
        drawn = (_shuffled(pool, f"split {split}")[: round(len(pool) / 3)] for split in range(own, _PAPER_SPLITS))
        dev_sets += (frozenset(document.id for document in dev) for dev in drawn)
    trials = (
        Trial(0, seed, tuple(document for document in pool if document.id not in dev), test)
        for dev in dev_sets
        for seed in seeds
    )
    splits = f"{len(dev_sets)} splits ({own} the corpus's own)"
    return Protocol(f"the paper's protocol: {len(test)} test documents, {splits}, {_seeds(seeds)}", tuple(trials))


def _by_id(documents: Documents) -> Documents:
    return tuple(sorted(documents, key=lambda document: document.id))


def _shuffled(documents: Documents, seed: str, *, annotated_first: bool = False) -> Documents:
    shuffled = random.Random(seed).sample(documents, len(documents))
    if annotated_first:
        shuffled.insert(0, shuffled.pop(next((i for i, document in enumerate(shuffled) if document.mentions), 0)))
    return tuple(shuffled)


def _seeds(seeds: Sequence[int]) -> str:
    return f"seed{'s' * (len(seeds) > 1)} {', '.join(map(str, seeds))}"
