"""Workers on a Dask cluster that the user has started."""

import logging
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from kbner.errors import KbnerError, UsageError, first_line, missing_extra
from kbner.pipeline.workers.errands import Crashed, Errand, Outcome, WorkersLost
from kbner.progress import log

try:
    import distributed
except ModuleNotFoundError:
    raise missing_extra("cluster") from None

T = TypeVar("T")

_SECONDS_BETWEEN_COUNTS = 5.0


@contextmanager
def connect(scheduler: str) -> Iterator["DaskWorkers"]:
    """`scheduler` is an address, or the file that `dask scheduler --scheduler-file` wrote."""
    if not scheduler.strip():
        raise UsageError("--scheduler is empty. Give an address such as tcp://HOST:8786.")
    # Dask logs a traceback for each fault that it also raises.
    levels = {logger: logger.level for logger in map(logging.getLogger, ("distributed", "distributed.client"))}
    for logger in levels:
        logger.setLevel(logging.CRITICAL)
    place = {"scheduler_file" if Path(scheduler).is_file() else "address": scheduler}
    try:
        try:
            client = distributed.Client(**place, set_as_default=False, name="kbner")
        except (OSError, ValueError, TypeError, RuntimeError, LookupError) as error:
            raise KbnerError(
                f"No Dask scheduler answers at {scheduler} ({first_line(error)[:200]}). Check the address, or start it."
            ) from None
        try:
            yield DaskWorkers(client, scheduler)
        finally:
            with suppress(OSError):
                client.close(timeout=_SECONDS_BETWEEN_COUNTS)
    finally:
        for logger, level in levels.items():
            logger.setLevel(level)


class DaskWorkers:
    def __init__(self, client: distributed.Client, scheduler: str) -> None:
        self._client, self._scheduler = client, scheduler
        self._count, self._counted = -1, -float("inf")

    @property
    def size(self) -> int:
        """Workers come and go as a batch system starts and ends their jobs."""
        if time.monotonic() - self._counted >= _SECONDS_BETWEEN_COUNTS:
            with self._explained():
                count = len(self._client.nthreads())
            if count != self._count and count:
                log.info("Workers at %s: %d.", self._scheduler, count)
            elif count != self._count:
                log.warning("The scheduler at %s has no workers. Waiting for one.", self._scheduler)
            self._count, self._counted = count, time.monotonic()
        return max(self._count, 1)

    def submit(self, call: Callable[[], T]) -> Callable[[], T]:
        with self._explained(), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")  # a comparison's calls carry their corpus
            future = self._client.submit(Errand(call).run, pure=False)

        def result() -> T:
            while self.size:
                with self._explained(), suppress(TimeoutError):
                    outcome: Outcome[T] = future.result(_SECONDS_BETWEEN_COUNTS)
                    break
            return outcome.unwrap()

        return result

    @contextmanager
    def _explained(self) -> Iterator[None]:
        """A call's own errors come back in its outcome, so whatever is raised here is the cluster's."""
        try:
            yield
        except distributed.KilledWorker:
            raise Crashed(
                "Several workers died on the same work, perhaps for lack of memory. See their logs."
            ) from None
        except Exception as error:
            if self._client.status != "running" or isinstance(error, OSError | CancelledError):
                raise WorkersLost(
                    f"The scheduler at {self._scheduler} has gone. Start one, and run the command again."
                ) from None
            raise WorkersLost(
                f"The cluster at {self._scheduler} cannot run kbner ({first_line(error)[:200]}). "
                "Start the scheduler and the workers from the environment that this command runs in."
            ) from None
