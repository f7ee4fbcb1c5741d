"""Options that several commands share."""

from pathlib import Path

import click

from kbner.defaults import DEFAULT_DB, DEFAULT_ENCODER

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
