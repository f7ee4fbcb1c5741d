"""`kbner.compare`: train every arm in every trial, once, and report the differences."""

from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import closing
from dataclasses import replace
from os import fspath
from pathlib import Path

from filelock import Timeout

from kbner.corpus.dataset import Corpus, load_corpus
from kbner.defaults import DEFAULT_ENCODER
from kbner.encoding.device import Device
from kbner.encoding.words import split_words
from kbner.errors import UsageError
from kbner.evaluation.results import Comparison
from kbner.evaluation.scores import OVERALL
from kbner.files import require_empty_folder
from kbner.ner.decode import decode
from kbner.ner.habits import Habits
from kbner.ner.tagger import mean_probabilities
from kbner.pipeline.comparison import protocol as protocols
from kbner.pipeline.comparison.arms import Arm, default_arms, read_arms
from kbner.pipeline.comparison.bench import Bench, Task
from kbner.pipeline.comparison.estimate import expected_seconds, in_words
from kbner.pipeline.comparison.store import RunStore
from kbner.pipeline.comparison.summary import Run, summarise
from kbner.pipeline.recipe import Recipe, digest
from kbner.pipeline.sources import KnowledgeSource, PathArgument, display_name
from kbner.progress import log, track
from kbner.report.comparison import write_reports

STORE_FILE = "runs.db"
# Runs beyond the first of each fold that it takes for an interval to hold.
_LEAST_REPEATS = 4


def compare(
    corpus: PathArgument,
    out: PathArgument,
    *,
    db: KnowledgeSource | None = None,
    encoder: PathArgument = DEFAULT_ENCODER,
    arms: PathArgument | None = None,
    only: Sequence[str] = (),
    test: PathArgument | None = None,
    splits: PathArgument | None = None,
    paper_protocol: bool = False,
    folds: int | None = None,
    seeds: Sequence[int] = (),
    labels: Collection[str] | None = None,
    curve: Sequence[int] = (),
    dry_run: bool = False,
    device: str = "auto",
    precision: str = "auto",
) -> Comparison | None:
    """Compare arms on a corpus, and write the reports into `out`. A `dry_run` only states the expected time.

    Runs already in `out` are not repeated, and several processes given the same `out` share the work.
    """
    folder = Path(out)
    if not (folder / STORE_FILE).is_file():
        require_empty_folder(folder)
    base = Recipe(encoder=fspath(encoder), **(protocols.PAPER_SETTINGS if paper_protocol else {}))
    chosen = _choose(read_arms(Path(arms), base) if arms else default_arms(base), only)
    loaded = load_corpus(fspath(corpus), splits=Path(splits) if splits else None)
    protocol = _protocol(loaded, test, paper_protocol, folds, list(dict.fromkeys(seeds)))
    test_documents = {document.id: document for trial in protocol.trials for document in trial.test}.values()
    gold = Counter(mention.label for document in test_documents for mention in document.mentions)
    if unknown := set(labels or ()) - gold.keys():
        raise UsageError(
            f"No test mention is labelled {', '.join(sorted(unknown))}. Choose from {', '.join(sorted(gold))}."
        )
    trials = {None: protocol.trials} | {size: protocol.with_fewer_documents(size) for size in curve}

    bench = Bench(folder, loaded, db, Device.choose(device, precision))
    for arm in chosen:
        for member in arm.members:
            bench.check(member)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / STORE_FILE).touch()
    with bench.lock("store"):
        store = RunStore(folder / STORE_FILE)
    with closing(store):
        plan = {
            (arm.name, size): [[bench.task(member, trial) for member in arm.members] for trial in sized]
            for size, sized in trials.items()
            for arm in chosen
        }
        tasks = {
            task.key: (name, task)
            for (name, _), runs in reversed(plan.items())
            for run in reversed(runs)
            for task in run
        }
        pending = [(name, task) for key, (name, task) in reversed(tasks.items()) if not store.has_fit(key)]
        log.info("%d arms; %s.", len(chosen), protocol.description)
        if pending:
            expected = in_words(expected_seconds([task for _, task in pending], bench))
            log.warning("%d of %d models are still to train. Expect about %s.", len(pending), len(tasks), expected)
        if dry_run:
            return None
        _train(pending, bench, store)
        runs = {
            (arm.name, size): [_predict(arm, members, store, labels) for members in plan[arm.name, size]]
            for arm in track(chosen, "Scoring")
            for size in trials
        }

    results = [
        summarise(
            arm,
            runs[arm.name, None],
            baseline=None if arm is chosen[0] else runs[chosen[0].name, None],
            smaller={size: runs[arm.name, size] for size in curve},
            snapshot=bench.snapshot,
        )
        for arm in chosen
    ]
    scored = {label: count for label, count in sorted(gold.items()) if not labels or label in labels}
    caveats = []
    if len(chosen) > 1 and len(protocol.trials) - len({trial.fold for trial in protocol.trials}) < _LEAST_REPEATS:
        caveats.append("With so few runs, the intervals may miss the luck of training. Give more --seeds.")
    comparison = Comparison(
        display_name(corpus),
        protocol.description,
        results,
        scored | {OVERALL: sum(scored.values())},
        sorted(labels or ()),
        caveats,
    )
    write_reports(comparison, folder)
    return comparison


def _choose(arms: list[Arm], only: Sequence[str]) -> list[Arm]:
    by_name = {arm.name: arm for arm in arms}
    if unknown := [name for name in only if name not in by_name]:
        raise UsageError(f"There is no arm {unknown[0]!r}. Choose from {', '.join(map(repr, by_name))}.")
    return [by_name[name] for name in dict.fromkeys(only)] or arms


def _protocol(
    corpus: Corpus, test: PathArgument | None, paper: bool, folds: int | None, seeds: Sequence[int]
) -> protocols.Protocol:
    if folds is not None and (test or paper):
        raise UsageError("--folds asks for cross-validation, which has no fixed test set. Remove one of the options.")
    given = load_corpus(fspath(test)) if test else corpus
    test_documents = given.test or (given.documents if test else ())
    if paper:
        return protocols.paper_protocol(corpus, test_documents, seeds or protocols.PAPER_SEEDS)
    if test_documents and folds is None:
        return protocols.fixed_test(corpus, test_documents, seeds or protocols.FIXED_TEST_SEEDS)
    return protocols.cross_validation(
        corpus, protocols.DEFAULT_FOLDS if folds is None else folds, seeds or protocols.DEFAULT_SEEDS
    )


def _train(pending: Sequence[tuple[str, Task]], bench: Bench, store: RunStore) -> None:
    # The first pass skips what another process is training; the second waits for it, or takes over if it died.
    for blocking in (False, True):
        for number, (name, task) in enumerate(pending, 1):
            try:
                with bench.lock(task.key).acquire(blocking=blocking):
                    if not store.has_fit(task.key):
                        trial = task.trial
                        log.info(
                            "Model %d of %d: %s, fold %d, seed %d, %d documents.",
                            *(number, len(pending), name, trial.fold, trial.seed, len(trial.train)),
                        )
                        bench.run(task, store)
            except Timeout:
                continue


def _predict(arm: Arm, tasks: Sequence[Task], store: RunStore, labels: Collection[str] | None) -> Run:
    fits = [store.fit(task.key) for task in tasks]
    trial = tasks[0].trial
    habits = Habits.learn([(d, split_words(d.mined_text)) for d in trial.train]) if arm.follow_habits else Habits()
    pairs = []
    for position, document in enumerate(trial.test):
        channels, chances = mean_probabilities([(fit.channels, fit.probabilities[position]) for fit in fits])
        mentions = decode(chances, channels.labels, split_words(document.mined_text), habits, threshold=arm.threshold)
        pairs.append((document, replace(document, mentions=mentions, relations=())))
    settings = {
        "fits": [task.key for task in tasks],
        "threshold": arm.threshold,
        "follow_habits": arm.follow_habits,
    }
    store.add_run(digest(arm.name, settings), (arm.name, trial.fold, trial.seed, len(trial.train)), settings, pairs)
    return Run(trial, pairs, sum(fit.seconds for fit in fits), labels)
