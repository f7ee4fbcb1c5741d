"""`kbner extract`."""

from pathlib import Path

import click

from kbner.commands.options import device_option, precision_option
from kbner.defaults import DEFAULT_THRESHOLD
from kbner.errors import KbnerError
from kbner.progress import log, track


@click.command("extract")
@click.argument("model", type=click.Path(path_type=Path))
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True)
@click.option("--db", type=click.Path(path_type=Path), help="Use this knowledge base instead of the model's snapshot.")
@click.option("--format", "output_format", type=click.Choice(["jsonl", "brat"]), default="jsonl", show_default=True)
@click.option(
    "--out", type=click.Path(path_type=Path), help="A new file, or folder for brat.  [default: standard output]"
)
@click.option(
    "--threshold",
    type=click.FloatRange(0, 1, min_open=True),
    default=DEFAULT_THRESHOLD,
    show_default=True,
    help="The lowest score reported. Raise it for precision, lower it for recall.",
)
@device_option
@precision_option
def command(
    model: Path,
    inputs: tuple[str, ...],
    db: Path | None,
    output_format: str,
    out: Path | None,
    threshold: float,
    device: str,
    precision: str,
) -> None:
    """Find the mentions in texts.

    An INPUT is a text, XML or JSONL file, a folder of them, or - for standard input.
    One that cannot be read is named and skipped, and the exit code is then 1.
    """
    from kbner.corpus.inputs import Inputs
    from kbner.corpus.outputs import document_writer

    documents = Inputs(inputs)
    done = mentions = 0
    with document_writer(output_format, out) as write:
        from kbner.pipeline.model_folder import load

        loaded = load(model, db=db, device=device, precision=precision)
        for document in track(documents, "Extracting", documents.count):
            result = loaded.extract(document, threshold=threshold)
            try:
                write(result)
            except KbnerError as error:
                documents.skip(error)
            else:
                done, mentions = done + 1, mentions + len(result.mentions)
    log.info("Found %s mentions in %s documents.", f"{mentions:,}", f"{done:,}")
    if documents.failures:
        raise KbnerError(f"{documents.failures} of {done + documents.failures} documents were skipped, as named above.")
