"""Worker processes on this machine, with one thread each."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from multiprocessing.connection import Connection, wait
from typing import Self, TypeVar

from kbner.pipeline.workers.errands import Crashed, Errand, Outcome

T = TypeVar("T")

_TRIES = 2


class LocalWorkers:
    """Each process is a pool of its own. In one shared pool, a death would fail every call and point to none."""

    def __init__(self, size: int) -> None:
        self.size = size
        self._threads = ThreadPoolExecutor(size)
        self._pools: dict[int, ProcessPoolExecutor] = {}
        # A forked copy of a process that has used threads can deadlock.
        self._context = multiprocessing.get_context("spawn")
        self._lifeline, self._held_end = self._context.Pipe(duplex=False)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._held_end.close()
        self._threads.shutdown(cancel_futures=True)
        for pool in self._pools.values():
            pool.shutdown()
        self._lifeline.close()

    def submit(self, call: Callable[[], T]) -> Callable[[], T]:
        future = self._threads.submit(self._run, Errand(call))
        return lambda: future.result().unwrap()

    def _run(self, errand: Errand[T]) -> Outcome[T]:
        thread = threading.get_ident()
        for _ in range(_TRIES):
            if self._held_end.closed:
                break
            if thread not in self._pools:
                self._pools[thread] = ProcessPoolExecutor(1, self._context, _prepare, (self._lifeline,))
            try:
                return self._pools[thread].submit(errand.run).result()
            except BrokenProcessPool:
                self._pools.pop(thread).shutdown()
        raise Crashed("A worker process died twice on the same work, perhaps for lack of memory. Give fewer --workers.")


def _prepare(lifeline: Connection) -> None:
    os.environ.update(dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1"))
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    if torch := sys.modules.get("torch"):  # the caller's script imported it, so it has read its setting
        torch.set_num_threads(1)
    # Ctrl+C reaches every process. The parent answers it, and however the parent ends, the lifeline closes.
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def end_with_parent() -> None:
        wait([lifeline])
        os._exit(0)

    threading.Thread(target=end_with_parent, daemon=True).start()
