"""`kbner convert`."""

from pathlib import Path

import click

from kbner.commands import options
from kbner.errors import fail_if_skipped
from kbner.progress import log


@click.command("convert")
@options.inputs_argument
@options.format_option(*options.FORMATS, "text")
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    help="A new file; a new folder for brat and text, or for conda with many papers.  [default: standard output]",
)
@options.sections_option(help="Keep only the title and these sections of papers.")
@options.roles_option
def command(
    inputs: tuple[str, ...], output_format: str | None, out: Path | None, sections: str | None, roles: Path | None
) -> None:
    """Write annotated corpora, papers or extracted records in another format.

    An INPUT is brat, JSONL, CoNLL, PubTator, BioC, SoftCite TEI or an export of Prodigy, doccano or Label Studio; a
    paper in JATS, TEI, PDF, Markdown or text; a PMC id; or a folder of files or of shards. What the new format cannot
    hold is counted. An input that cannot be read is named and skipped, and the exit code is then 1.
    """
    from kbner.corpus.inputs import Inputs
    from kbner.pipeline.convert import convert
    from kbner.pipeline.outputs import format_for
    from kbner.report.roles import load_roles

    chosen = output_format or format_for(out)
    documents = Inputs(inputs, sections, annotated=True)
    written = convert(documents, chosen, out, load_roles(roles))
    log.info("Wrote %s documents.", f"{written:,}")
    fail_if_skipped(documents.failures)
