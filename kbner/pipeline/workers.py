"""Where calls run: in this process, in local processes, or on a Dask cluster."""

import logging
import os
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Generic, Protocol, TypeVar

from kbner import __version__
from kbner.errors import KbnerError, UsageError
from kbner.progress import log

T = TypeVar("T")

# Tokenizers and the PDF library are not safe in two threads, and a worker may have been given several.
_one_call_at_a_time = threading.Lock()


class Crashed(KbnerError):
    """A call ended the process that ran it, and did so again in another."""


class WorkersLost(KbnerError):
    """No more calls can be run."""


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
        from kbner.pipeline.dask_workers import connect

        with connect(scheduler) as cluster:
            yield cluster
    elif processes > 1:
        from kbner.pipeline.local_workers import LocalWorkers

        with LocalWorkers(processes) as local:
            yield local
    else:
        yield _ThisProcess()


@dataclass
class Outcome(Generic[T]):
    """How a call in another process ended, and what it warned of."""

    result: T | Exception
    warnings: list[tuple[int, str]]

    def unwrap(self) -> T:
        for level, message in self.warnings:
            _warn(level, message)
        if isinstance(self.result, Exception):
            raise self.result
        return self.result


@dataclass(frozen=True)
class Errand(Generic[T]):
    """A call made ready for another process, where relative paths mean what they do in this one."""

    call: Callable[[], T]
    folder: str = field(default_factory=os.getcwd)
    version: str = __version__

    def run(self) -> Outcome[T]:
        with _one_call_at_a_time, _collected_warnings() as warnings:
            try:
                if self.version != __version__:
                    raise KbnerError(f"A worker has kbner {__version__}, not {self.version}. Install the same on all.")
                if not os.path.isdir(self.folder):  # noqa: PTH112
                    raise KbnerError(f"A worker cannot see {self.folder}. Work in a folder that all machines share.")
                with chdir(self.folder):
                    return Outcome(self.call(), warnings)
            except Exception as error:
                error.add_note(f"In a worker:\n{traceback.format_exc()}")
                return Outcome(error, warnings)


@contextmanager
def _collected_warnings() -> Iterator[list[tuple[int, str]]]:
    warnings: list[tuple[int, str]] = []
    thread = threading.get_ident()

    def divert(record: logging.LogRecord) -> bool:
        if record.thread != thread or record.levelno < logging.WARNING:
            return True
        warnings.append((record.levelno, record.getMessage()))
        return False

    log.addFilter(divert)
    try:
        yield warnings
    finally:
        log.removeFilter(divert)


@lru_cache(1_000)
def _warn(level: int, message: str) -> None:
    """Say a thing once, though every worker says it when it loads the model."""
    log.log(level, "%s", message)
