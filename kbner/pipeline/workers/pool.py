"""Where calls run: in this process, in local processes, or on a Dask cluster."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Protocol, TypeVar

from kbner.errors import UsageError

T = TypeVar("T")


class Workers(Protocol):
    @property
    def size(self) -> int:
        """How many calls can run at once besides this process, as of now."""

    def submit(self, call: Callable[[], T]) -> Callable[[], T]:
        """Start a call that can be pickled. Return a function that waits for its result, or raises its error."""


class _ThisProcess:
    size = 0

    def submit(self, call: Callable[[], T]) -> Callable[[], T]:
        return call


@contextmanager
def open_workers(processes: int = 1, scheduler: str | None = None) -> Iterator[Workers]:
    if scheduler is not None:
        if processes != 1:
            raise UsageError("--workers starts processes here, and --scheduler uses a cluster's. Give one.")
        from kbner.pipeline.workers.cluster import connect

        with connect(scheduler) as cluster:
            yield cluster
    elif processes > 1:
        from kbner.pipeline.workers.local import LocalWorkers

        with LocalWorkers(processes) as local:
            yield local
    else:
        yield _ThisProcess()
