"""Running a job over a corpus: handing out batches, and putting their results back in order, each document once."""

import uuid
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from kbner.corpus.batches import Batch, Piece, batches_of
from kbner.corpus.inputs import Inputs, repeated_id
from kbner.corpus.shard_index import Share
from kbner.errors import KbnerError
from kbner.listing import SeenSet
from kbner.pipeline.extraction.batch_work import Description, Found, describe, extractor_for, work
from kbner.pipeline.extraction.job import Job
from kbner.pipeline.extraction.shards import Shards
from kbner.pipeline.workers.errands import Crashed
from kbner.pipeline.workers.pool import Workers

if TYPE_CHECKING:
    from kbner.pipeline.model import Model

# Enough that one slow batch does not leave the other workers idle, and few enough that memory stays flat.
_BATCHES_PER_WORKER = 4

Results = list[Found | KbnerError]


class Extraction:
    def __init__(self, job: Job, workers: Workers) -> None:
        self._job, self._workers, self._run = job, workers, uuid.uuid4().hex
        # Dask cancels a call that nobody holds.
        self._loading: list[Callable[[], Description]] = []

    def describe(self, *, with_key: bool) -> Description:
        """Load the model, on all workers at once."""
        first = self._workers.submit(partial(describe, self._job, self._run, with_key))
        self._loading = [
            self._workers.submit(partial(describe, self._job, self._run, False)) for _ in range(self._workers.size - 1)
        ]
        return first()

    def model_here(self) -> "Model":
        """Return the model in this process. With no workers, it is the one that does the work."""
        return extractor_for(self._job, self._run).model

    def results(self, inputs: Inputs, share: Share, shards: Shards | None) -> Iterator[Found]:
        """Yield what was found in each document. `inputs` is told of those that were skipped."""
        seen = SeenSet()
        try:
            for batch, results, is_new in self._in_order(batches_of(inputs, share), shards):
                found = []
                for result in results:
                    if isinstance(result, KbnerError):
                        inputs.skip(result)
                    elif seen.is_new(result.id):
                        found.append(result)
                    else:
                        inputs.skip(repeated_id(result.file, result.id))
                whole = len(found) == len(results)
                if shards and (is_new or not whole):
                    shards.write(batch.key, found, whole=whole)
                if shards and found:
                    shards.note(batch.position, batch.key, whole=whole)
                yield from found
        finally:
            extractor_for.cache_clear()

    def _in_order(self, batches: Iterator[Batch], shards: Shards | None) -> Iterator[tuple[Batch, Results, bool]]:
        # A batch that is on disk has nothing to wait for, and takes no place among those handed out.
        waiting: deque[tuple[Batch, Callable[[], Results] | None]] = deque()
        handed_out = 0

        def take() -> tuple[Batch, Results, bool]:
            nonlocal handed_out
            batch, wait = waiting.popleft()
            if wait is None:
                assert shards is not None
                return batch, list(shards.read(batch.key, whole=True)), False
            handed_out -= 1
            return batch, wait(), True

        for batch in batches:
            if shards and shards.is_whole(batch.key):
                waiting.append((replace(batch, pieces=[]), None))
            else:
                earlier = {found.id: found for found in shards.read(batch.key, whole=False)} if shards else {}
                waiting.append((batch, self._start(batch.pieces, earlier)))
                handed_out += 1
            while waiting and (waiting[0][1] is None or handed_out > _BATCHES_PER_WORKER * self._workers.size):
                yield take()
        while waiting:
            yield take()

    def _start(self, pieces: list[Piece], earlier: dict[str, Found]) -> Callable[[], Results]:
        wait = self._workers.submit(partial(work, self._job, self._run, pieces, earlier))

        def results() -> Results:
            try:
                return wait()
            except Crashed:
                if len(pieces) == 1:
                    return [KbnerError(f"{pieces[0]} kills every worker that reads it. Check it, or give more memory.")]
            # Each piece goes alone, to find the one that kills.
            alone = [self._start([piece], earlier) for piece in pieces]
            return [result for each in alone for result in each()]

        return results
