"""Notices and progress, on standard error: bars on a terminal, plain log lines elsewhere."""

import logging
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from rich.progress import Progress

T = TypeVar("T")

log = logging.getLogger("kbner")

SECONDS_BETWEEN_LOG_LINES = 15.0
_display_lock = threading.Lock()


class _StandardErrorHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Looked up on every call: rich swaps sys.stderr while a bar is up, to print above it.
        print(self.format(record), file=sys.stderr, flush=True)


def show_notices(*, quiet: bool = False) -> None:
    """Print kbner's notices and progress to standard error; warnings only when `quiet`."""
    log.handlers[:] = [_StandardErrorHandler()]
    log.setLevel(logging.WARNING if quiet else logging.INFO)


@contextmanager
def progress(description: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """Yield a function to call with each amount of work done. Several may be open at once, in any thread."""
    on_terminal = sys.stderr.isatty() and log.isEnabledFor(logging.INFO)
    with (_bar if on_terminal else _log_lines)(description, total) as advance:
        yield advance


def track(items: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    """Yield `items` while showing how many are done."""
    with progress(description, len(items) if isinstance(items, Sized) else total) as advance:
        for item in items:
            yield item
            advance(1)


@cache
def _display() -> "Progress":
    from rich import progress as bars
    from rich.console import Console

    return bars.Progress(
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeElapsedColumn(),
        bars.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        # Results must reach standard output untouched, even while a bar is up.
        redirect_stdout=False,
    )


@contextmanager
def _bar(description: str, total: int | None) -> Iterator[Callable[[int], None]]:
    with _display_lock:
        display = _display()
        task = display.add_task(description, total=total)
        display.start()
    try:
        yield lambda amount: display.advance(task, amount)
    finally:
        with _display_lock:
            display.remove_task(task)
            if not display.tasks:
                display.stop()


@contextmanager
def _log_lines(description: str, total: int | None) -> Iterator[Callable[[int], None]]:
    lock = threading.Lock()
    done, last_line = 0, time.monotonic()

    def advance(amount: int) -> None:
        nonlocal done, last_line
        with lock:
            done += amount
            if time.monotonic() - last_line >= SECONDS_BETWEEN_LOG_LINES:
                last_line = time.monotonic()
                log.info("%s: %s%s", description, f"{done:,}", f" of {total:,}" if total else "")

    yield advance
