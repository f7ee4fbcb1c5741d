"""Training the models that a comparison still lacks, in this process or on workers."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path

from filelock import Timeout

from kbner.encoding.device import Device
from kbner.errors import KbnerError
from kbner.pipeline.comparison.bench import Bench, Task
from kbner.pipeline.comparison.store import Fits, RunStore
from kbner.pipeline.workers.errands import WorkersLost
from kbner.pipeline.workers.pool import Workers
from kbner.progress import log

Named = tuple[str, Task]


@dataclass(frozen=True, slots=True)
class Setup:
    """All that a worker needs to make its own bench."""

    out: str
    db: str | None
    device: str
    precision: str


def train_here(pending: Sequence[Named], bench: Bench, store: RunStore) -> None:
    # The first pass skips what another process is training; the second waits for it, or takes over if it died.
    for blocking in (False, True):
        for number, (name, task) in enumerate(pending, 1):
            try:
                with bench.lock(task.training_key).acquire(blocking=blocking):
                    if not store.has_fit(task.key):
                        log.info("Model %d of %d: %s.", number, len(pending), _describe(name, task))
                        store.add_fits(bench.run(task))
            except Timeout:
                continue


def train_on(workers: Workers, pending: Sequence[Named], setup: Setup, store: RunStore) -> None:
    """Workers send their predictions back, so that only this process writes to the store."""
    run = uuid.uuid4().hex
    distinct = {task.training_key: (name, task) for name, task in pending}.values()
    started = [(name, task, workers.submit(partial(_fit, setup, run, task))) for name, task in distinct]
    failures = 0
    for number, (name, task, wait) in enumerate(started, 1):
        try:
            store.add_fits(wait())
        except WorkersLost:
            raise
        except KbnerError as error:
            # The others may have cost hours, and are still worth storing.
            log.error("Failed: %s. %s", _describe(name, task), error)
            failures += 1
        else:
            log.info("Model %d of %d is done: %s.", number, len(started), _describe(name, task))
    if failures:
        raise KbnerError(f"{failures} of {len(started)} models failed, as named above. The rest are stored.")


def planning_device(workers: Workers, setup: Setup) -> Device:
    """Return the device for this process. If others do the training, it is a CPU with their precision."""
    if not workers.size:
        return Device.choose(setup.device, setup.precision)
    return replace(Device.choose("cpu"), bfloat16=workers.submit(partial(_has_bfloat16, setup))())


def _has_bfloat16(setup: Setup) -> bool:
    return Device.choose(setup.device, setup.precision).bfloat16


@lru_cache(1)
def _bench(setup: Setup, run: str, bfloat16: bool) -> Bench:
    """`run` is new for each command, since a worker may outlive one."""
    device = Device.choose(setup.device, "auto" if bfloat16 else "fp32")
    if device.bfloat16 != bfloat16:
        raise KbnerError("Some workers compute in bfloat16 and others cannot. Give --precision fp32.")
    return Bench(Path(setup.out), setup.db, device)


def _fit(setup: Setup, run: str, task: Task) -> Fits:
    bench = _bench(setup, run, bool(task.settings.get("bfloat16")))
    if task.settings["knowledge_base"] not in (None, bench.snapshot and bench.snapshot.fingerprint):
        raise KbnerError(f"{setup.db} has changed since the comparison began. Run the command again.")
    with bench.lock(task.training_key):
        return bench.run(task)


def _describe(name: str, task: Task) -> str:
    return f"{name}, fold {task.trial.fold}, seed {task.trial.seed}, {len(task.trial.train)} documents"
