"""`kbner extract`, and the options of every command that reads papers with a model."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from kbner.commands.options import device_option, precision_option
from kbner.commands.spreading import spreading_options
from kbner.defaults import DEFAULT_THRESHOLD
from kbner.errors import KbnerError

if TYPE_CHECKING:
    from kbner.corpus.inputs import Inputs

FORMATS = ("jsonl", "brat", "csv", "sqlite", "html", "conda", "prodigy", "label-studio", "conll")

model_argument = click.argument("model", type=click.Path(path_type=Path))
inputs_argument = click.argument("inputs", metavar="INPUT...", nargs=-1, required=True)
newer_db_option = click.option(
    "--db", type=click.Path(path_type=Path), help="Use this knowledge base instead of the model's snapshot."
)
sections_option = click.option(
    "--sections", type=click.Choice(["methods"]), help="Read only the title and these sections of papers."
)
threshold_option = partial(
    click.option,
    "--threshold",
    type=click.FloatRange(0, 1, min_open=True),
    default=DEFAULT_THRESHOLD,
    show_default=True,
    help="The lowest score reported. Raise it for precision, lower it for recall.",
)
roles_option = click.option(
    "--roles",
    type=click.Path(dir_okay=False, path_type=Path),
    help="A TOML file that gives labels and relations their part on the workflow card.",
)


def _link_kinds(_context: click.Context, _option: click.Parameter, items: tuple[str, ...]) -> dict[str, list[str]]:
    pairs = (item.partition("=") for item in items)
    return {label.strip(): list(filter(None, map(str.strip, kinds.split(",")))) for label, _, kinds in pairs}


link_option = click.option(
    "--link",
    multiple=True,
    callback=_link_kinds,
    metavar="LABEL[=KIND,...]",
    help="Link these labels only, preferring these kinds of entry. Repeat it.  [default: as learnt in training]",
)


def fail_if_skipped(documents: "Inputs") -> None:
    """Call it before an output is finished, too, if that is empty: it would only stand in the way of the next try."""
    if documents.failures:
        raise KbnerError(f"{documents.failures:,} of the documents were skipped, as named above.")


@click.command("extract")
@model_argument
@inputs_argument
@newer_db_option
@click.option(
    "--format",
    "output_format",
    type=click.Choice((*FORMATS, "shards"), case_sensitive=False),
    help="[default: by the ending of --out, else jsonl]",
)
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    help="A new file; a folder for brat and shards, or for conda with many papers.  [default: standard output]",
)
@sections_option
@threshold_option()
@click.option("--keep-mentions", is_flag=True, help="Take the inputs' own mentions, and find only relations and links.")
@link_option
@roles_option
@device_option
@precision_option
@spreading_options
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
    fail_if_skipped(documents)
