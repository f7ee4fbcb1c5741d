"""Options that several commands share."""

from pathlib import Path

import click
from click.core import ParameterSource

from kbner.defaults import DEFAULT_DB, DEFAULT_ENCODER
from kbner.errors import UsageError

db_option = click.option(
    "--db",
    type=click.Path(dir_okay=False, path_type=Path),
    envvar="KBNER_DB",
    default=DEFAULT_DB,
    help=f"The knowledge base.  [default: $KBNER_DB, else {DEFAULT_DB}]",
)
encoder_option = click.option(
    "--encoder", default=DEFAULT_ENCODER, show_default=True, help="A Hugging Face model name, or a folder."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print the summary as JSON.")
out_folder_option = click.option(
    "--out", required=True, type=click.Path(path_type=Path), metavar="DIR", help="A new or empty folder."
)
device_option = click.option("--device", default="auto", show_default=True, help="auto, cpu, cuda, cuda:1 and so on.")
precision_option = click.option(
    "--precision",
    type=click.Choice(["auto", "fp32"]),
    default="auto",
    show_default=True,
    help="auto computes in bfloat16 where the hardware has it.",
)
labels_option = click.option(
    "--labels",
    callback=lambda _context, _option, text: tuple(filter(None, map(str.strip, text.split(",")))) if text else None,
    metavar="A,B",
    help="Score only these labels.",
)
no_kb_option = click.option("--no-kb", is_flag=True, help="Use no knowledge base, even if there is one.")


def optional_db(db: Path, no_kb: bool) -> Path | None:
    """Return the knowledge base to use. One that the user named must exist; the default one need not."""
    source = click.get_current_context().get_parameter_source("db")
    if no_kb and source is ParameterSource.COMMANDLINE:
        raise UsageError("--db and --no-kb contradict each other. Give one.")
    return None if no_kb or (source is ParameterSource.DEFAULT and not db.exists()) else db
