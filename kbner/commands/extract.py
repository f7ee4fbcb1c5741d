"""`kbner extract`, and the options of every command that reads papers with a model."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from kbner.commands.options import device_option, precision_option
from kbner.defaults import DEFAULT_THRESHOLD
from kbner.errors import KbnerError, UsageError
from kbner.progress import log, track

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
    type=click.Choice(FORMATS, case_sensitive=False),
    help="[default: by the ending of --out, else jsonl]",
)
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    help="A new file; a new folder for brat, or for conda with many papers.  [default: standard output]",
)
@sections_option
@threshold_option()
@click.option("--keep-mentions", is_flag=True, help="Take the inputs' own mentions, and find only relations and links.")
@link_option
@roles_option
@device_option
@precision_option
def command(
    model: Path,
    inputs: tuple[str, ...],
    db: Path | None,
    output_format: str | None,
    out: Path | None,
    sections: str | None,
    threshold: float,
    keep_mentions: bool,
    link: dict[str, list[str]],
    roles: Path | None,
    device: str,
    precision: str,
) -> None:
    """Find the mentions and relations in papers, and link them to the knowledge base.

    An INPUT is a paper in JATS, TEI, PDF, BioC, Markdown or text, a JSONL file, a PMC id, a folder of files, or - for
    standard input. One that cannot be read is named and skipped, and the exit code is then 1. With --out, the same
    command resumes after an interruption.
    """
    from kbner.corpus.inputs import Inputs
    from kbner.pipeline.journal import journal_for
    from kbner.pipeline.model_folder import load
    from kbner.pipeline.outputs import document_writer, format_for
    from kbner.report.roles import load_roles

    documents = Inputs(inputs, sections, annotated=keep_mentions)
    chosen_format, chosen_roles = output_format or format_for(out), load_roles(roles)
    loaded = load(model, db=db, link=link, device=device, precision=precision)
    done = mentions = linked = 0
    with (
        journal_for(out) as journal,
        document_writer(
            chosen_format,
            out,
            roles=chosen_roles,
            labels=loaded.labels,
            relation_types=loaded.relation_types,
            count=documents.count,
        ) as write,
    ):
        extract = journal.extractor(loaded, model, threshold, keep_mentions=keep_mentions)
        for document in track(documents, "Extracting", documents.count):
            result = extract(document)
            try:
                write(result)
            except UsageError:
                raise
            except KbnerError as error:
                documents.skip(error)
            else:
                done, mentions = done + 1, mentions + len(result.mentions)
                linked += sum(bool(mention.links) for mention in result.mentions)
        if not done:
            fail_if_skipped(documents)
    log.info("Found %s mentions, %s of them linked, in %s documents.", f"{mentions:,}", f"{linked:,}", f"{done:,}")
    fail_if_skipped(documents)
