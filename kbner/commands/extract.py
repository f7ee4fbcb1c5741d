"""`kbner extract`."""

from pathlib import Path
from typing import Any

import click

from kbner.commands import options
from kbner.errors import fail_if_skipped


@click.command("extract")
@options.model_argument
@options.inputs_argument
@options.newer_db_option
@options.format_option(*options.FORMATS, "shards")
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    help="A new file; a folder for brat and shards, or for conda with many papers.  [default: standard output]",
)
@options.sections_option()
@options.threshold_option()
@click.option("--keep-mentions", is_flag=True, help="Take the inputs' own mentions, and find only relations and links.")
@click.option("--zones", metavar="MODEL", help="Record each mention's zones, by a model from `kbner zones train`.")
@click.option("--keep-zones", callback=options.comma_list, metavar="A,B", help="Keep only the mentions in these zones.")
@options.link_option
@options.roles_option
@options.device_option
@options.precision_option()
@options.spreading_options
def command(
    inputs: tuple[str, ...],
    output_format: str | None,
    out: Path | None,
    roles: Path | None,
    workers: int,
    scheduler: str | None,
    shard: str | None,
    **settings: Any,
) -> None:
    """Find the mentions and relations in papers, and link them to the knowledge base.

    An INPUT is a paper in JATS, TEI, PDF, BioC, Markdown or text, a JSONL file, a PMC id, a folder of files, or - for
    standard input. One that cannot be read is named and skipped, and the exit code is then 1. With --out, the same
    command resumes after an interruption.
    """
    from kbner.corpus.inputs import Inputs
    from kbner.pipeline.extraction.job import Job
    from kbner.pipeline.extraction.run import Destination, extract
    from kbner.pipeline.workers.pool import open_workers

    job = Job.of(**settings)
    destination = Destination.choose(out, output_format, roles, shard, on_cluster=scheduler is not None)
    documents = Inputs(inputs, job.sections, annotated=job.keep_mentions)
    with open_workers(workers, scheduler) as pool:
        extract(job, documents, destination, pool)
    fail_if_skipped(documents.failures)
