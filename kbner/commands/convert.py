"""`kbner convert`."""

from pathlib import Path

import click

from kbner.errors import KbnerError
from kbner.progress import log


@click.command("convert")
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True)
@click.option(
    "--format",
    "output_format",
    required=True,
    type=click.Choice(["jsonl", "brat", "conll", "prodigy", "label-studio", "text"], case_sensitive=False),
)
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    help="A new file, or a new folder for brat and text.  [default: standard output]",
)
@click.option("--sections", type=click.Choice(["methods"]), help="Keep only the title and these sections of papers.")
def command(inputs: tuple[str, ...], output_format: str, out: Path | None, sections: str | None) -> None:
    """Write annotated corpora or papers in another format.

    An INPUT is brat, JSONL, CoNLL, PubTator, BioC, SoftCite TEI or an export of Prodigy, doccano or Label Studio; a
    paper in JATS, TEI, PDF, Markdown or text; a PMC id; or a folder of files. What the new format cannot hold is
    counted. An input that cannot be read is named and skipped, and the exit code is then 1.
    """
    from kbner.corpus.convert import convert
    from kbner.corpus.inputs import Inputs

    documents = Inputs(inputs, sections, annotated=True)
    written = convert(documents, output_format, out)
    log.info("Wrote %s documents.", f"{written:,}")
    if documents.failures:
        raise KbnerError(
            f"{documents.failures} of {written + documents.failures} documents were skipped, as named above."
        )
