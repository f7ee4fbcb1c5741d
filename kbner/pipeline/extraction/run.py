"""`kbner extract`: from a job's results to the output that was asked for."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Self

from kbner.corpus.batches import listing_key
from kbner.corpus.inputs import Inputs
from kbner.corpus.shard_index import Share
from kbner.document import Document
from kbner.errors import UsageError
from kbner.files import text_output
from kbner.pipeline.extraction.batch_work import Description, Found
from kbner.pipeline.extraction.dispatch import Extraction
from kbner.pipeline.extraction.job import Job
from kbner.pipeline.extraction.journal import journal_for
from kbner.pipeline.extraction.shards import ShardFolder, Shards
from kbner.pipeline.outputs import document_writer, format_for, write_each
from kbner.pipeline.workers.pool import Workers, open_workers
from kbner.progress import log, track
from kbner.report.roles import Roles, load_roles

if TYPE_CHECKING:
    from kbner.pipeline.model import Model

SHARDS = "shards"


@dataclass(frozen=True, slots=True)
class Destination:
    """Where results go, and which share of the inputs they are of."""

    out: Path | None
    format: str
    roles: Roles
    share: Share

    @classmethod
    def choose(
        cls, out: Path | None, format: str | None, roles: Path | None, shard: str | None, *, on_cluster: bool
    ) -> Self:
        """Work on many machines goes into shards, unless `format` or the ending of `out` says otherwise."""
        out, share = None if out == Path("-") else out, Share.parse(shard)
        is_folder = out and (out.is_dir() or not (out.suffix or out.exists()))
        format = format or (SHARDS if is_folder and (shard or on_cluster) else format_for(out))
        if format == SHARDS and out is None:
            raise UsageError("Shards are a folder of files. Add --out FOLDER.")
        if out and share.tasks > 1 and format != SHARDS:
            numbers = {int(digits) for digits in re.findall(r"\d{1,9}", str(out))}
            if numbers.isdisjoint((share.number, share.number % share.tasks)):
                raise UsageError(
                    f"Every task would write {out}. Put the task's number in --out, or give a folder for shards."
                )
        return cls(out, format, load_roles(roles), share)


def extract(job: Job, inputs: Inputs, destination: Destination, workers: Workers) -> None:
    """Write every document's result. `inputs` counts those that were skipped."""
    extraction, out, share = Extraction(job, workers), destination.out, destination.share
    model = extraction.describe(with_key=out is not None)
    count = inputs.count if share.tasks == 1 else None
    shards: Shards | None
    if out and destination.format == SHARDS:
        # The tasks of an array may land on other hardware each time, so that is no part of the key.
        shards = ShardFolder(out, model.key, share)
        listing = listing_key(inputs)
        summary = _count(track(extraction.results(inputs, share, shards), "Extracting", count))
        if shards.finish(listing, inputs.failures):
            summary += f" The shards are complete. For one file, run: kbner convert {out} --out FILE"
    else:
        with journal_for(out) as journal, _writer(destination, model, count) as write:
            shards = journal.shards(model.key, model.devices)
            results = track(extraction.results(inputs, share, shards), "Extracting", count)
            summary = _count(write_each(results, write, inputs))
    if shards and shards.reused:
        log.info("%s documents were taken from an earlier run.", f"{shards.reused:,}")
    log.info("%s", summary)


@contextmanager
def resumable_results(job: Job, inputs: Inputs, out: Path | None) -> Iterator[tuple["Model", Iterator[Document]]]:
    """Yield the model and its results, for a caller that makes `out` from them in this process."""
    with open_workers() as workers:
        extraction = Extraction(job, workers)
        model = extraction.describe(with_key=out is not None)
        with journal_for(out) as journal:
            results = extraction.results(inputs, Share(), journal.shards(model.key, model.devices))
            yield extraction.model_here(), map(Found.document, track(results, "Extracting", inputs.count))


@contextmanager
def _writer(destination: Destination, model: Description, count: int | None) -> Iterator[Callable[[Found], object]]:
    if destination.format == "jsonl":
        with text_output(destination.out) as file:
            # A reader of a pipe gets each document as it is ready.
            yield lambda found: print(found.line, end="", file=file, flush=True)
        return
    with document_writer(
        destination.format,
        destination.out,
        roles=destination.roles,
        labels=model.labels,
        relation_types=model.relation_types,
        count=count,
    ) as write:
        yield lambda found: write(found.document())


def _count(results: Iterable[Found]) -> str:
    documents = mentions = linked = outside = 0
    for found in results:
        documents, mentions, linked = documents + 1, mentions + found.mentions, linked + found.linked
        outside += found.outside_zones
    dropped = f" This run dropped {outside:,} more, as they are outside the kept zones." if outside else ""
    return f"Found {mentions:,} mentions, {linked:,} of them linked, in {documents:,} documents.{dropped}"
