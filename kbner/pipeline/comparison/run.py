"""`kbner.compare`: train every arm in every trial, once, and report the differences."""

from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import ExitStack, closing
from itertools import chain
from os import fspath
from pathlib import Path

from kbner.corpus.dataset import Corpus, load_corpus
from kbner.corpus.shard_index import Share
from kbner.defaults import DEFAULT_ENCODER
from kbner.errors import UsageError
from kbner.evaluation.results import Comparison
from kbner.evaluation.scores import OVERALL
from kbner.fewshot.answers import describe_dropped
from kbner.files import require_empty_folder
from kbner.kb.store import KnowledgeBase
from kbner.pipeline.comparison import protocol as protocols
from kbner.pipeline.comparison.arms import Arm, default_arms, read_arms
from kbner.pipeline.comparison.bench import Bench, Task
from kbner.pipeline.comparison.estimate import expectation
from kbner.pipeline.comparison.predictions import Predictor
from kbner.pipeline.comparison.store import RunStore
from kbner.pipeline.comparison.summary import Run, summarise
from kbner.pipeline.comparison.training import Named, Setup, planning_device, train_here, train_on
from kbner.pipeline.recipe import Recipe
from kbner.pipeline.sources import KnowledgeSource, PathArgument, display_name
from kbner.pipeline.workers.pool import open_workers
from kbner.progress import log, track
from kbner.report.comparison import write_reports

STORE_FILE = "runs.db"
# Runs beyond the first of each fold that it takes for an interval to hold.
_LEAST_REPEATS = 4

# For each arm and size of training set, each trial's members.
_Plan = dict[tuple[str, int | None], list[list[Task]]]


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
    workers: int = 1,
    scheduler: str | None = None,
    shard: str | None = None,
) -> Comparison | None:
    """Compare arms on a corpus, and write the reports into `out`. A `dry_run` only states the expected time.

    Runs already in `out` are not repeated, and several processes given the same `out` share the work. With a
    `shard`, such as "3/8", there is a result only if this share is the last to finish.
    """
    folder, share = Path(out), Share.parse(shard)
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

    setup = Setup(str(folder), _path_of(db), device, precision)
    with ExitStack() as stack:
        pool = stack.enter_context(open_workers() if dry_run else open_workers(workers, scheduler))
        bench = Bench(folder, db, planning_device(pool, setup))
        for arm in chosen:
            for member in arm.members:
                bench.check(member, loaded.labels)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / STORE_FILE).touch()
        with bench.lock("store"):
            store = stack.enter_context(closing(RunStore(folder / STORE_FILE)))
        plan: _Plan = {
            (arm.name, size): [[bench.task(member, trial, loaded.name) for member in arm.members] for trial in sized]
            for size, sized in trials.items()
            for arm in chosen
        }
        pending, total = _pending(plan, store, share)
        log.info("%d arms; %s.", len(chosen), protocol.description)
        if pending:
            # This machine's speed says nothing of a cluster's.
            expected = "" if scheduler and not dry_run else expectation([task for _, task in pending], bench, workers)
            log.warning("%d of %d models are still to train.%s", len(pending), total, expected)
        if dry_run:
            return None
        if pool.size:
            train_on(pool, pending, setup, store)
        else:
            train_here(pending, bench, store)
        if others := _pending(plan, store, Share())[0]:
            log.warning("This share is done. The report is written once the other %d models are.", len(others))
            return None
        predictor = Predictor(store, labels)
        runs = {
            (arm.name, size): [predictor.run(arm, members) for members in plan[arm.name, size]]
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
    caveats = [f"In “{arm.name}”, {said}." for arm in chosen if (said := _dropped(runs[arm.name, None]))]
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


def _pending(plan: _Plan, store: RunStore, share: Share) -> tuple[list[Named], int]:
    """Return the models of a share that are not in the store, each under its first arm's name, and how many it has."""
    tasks: dict[str, Named] = {}
    for (name, _), runs in plan.items():
        for task in chain.from_iterable(runs):
            tasks.setdefault(task.key, (name, task))
    positions = {key: n for n, key in enumerate(dict.fromkeys(task.training_key for _, task in tasks.values()))}
    own = [(name, task) for name, task in tasks.values() if share.includes(positions[task.training_key])]
    return [(name, task) for name, task in own if not store.has_fit(task.key)], len(own)


def _dropped(runs: Sequence[Run]) -> str:
    """Count a language model's answers once for each set of documents, however many seeds share them."""
    distinct = {(run.trial.train, run.trial.test): run.answers for run in runs if run.answers}
    return describe_dropped(sum(distinct.values(), Counter()))


def _path_of(db: KnowledgeSource | None) -> str | None:
    return None if db is None else fspath(db.path if isinstance(db, KnowledgeBase) else db)
