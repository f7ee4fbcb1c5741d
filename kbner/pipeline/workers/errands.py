"""A call on its way to another process, and how it ended there."""

import logging
import os
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Generic, TypeVar

from kbner import __version__
from kbner.errors import KbnerError
from kbner.progress import log

T = TypeVar("T")

# Tokenizers and the PDF library are not safe in two threads, and a worker may have been given several.
_one_call_at_a_time = threading.Lock()


class Crashed(KbnerError):
    """A call ended the process that ran it, and did so again in another."""


class WorkersLost(KbnerError):
    """No more calls can be run."""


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
