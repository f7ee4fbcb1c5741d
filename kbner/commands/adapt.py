"""`kbner adapt`."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from kbner.commands import options
from kbner.commands.printing import print_json
from kbner.defaults import DEFAULT_ADAPTATION_TOKENS
from kbner.errors import fail_if_skipped


@click.command("adapt")
@click.argument("texts", metavar="TEXT...", nargs=-1)
@options.encoder_option()
@options.db_option
@options.no_kb_option
@options.out_folder_option
@click.option("--tokens", default=DEFAULT_ADAPTATION_TOKENS, show_default=True, help="How many tokens to train on.")
@click.option("--learning-rate", type=float, help="[default: from the width of the encoder]")
@options.seed_option
@options.device_option
@options.precision_option()
@options.json_option
def command(texts: tuple[str, ...], db: Path, no_kb: bool, out: Path, as_json: bool, **settings: Any) -> None:
    """Teach an encoder your field's language, with no labels.

    It trains the encoder to fill in hidden words of your papers and of the knowledge base's descriptions.
    After an interruption, the same command resumes.
    """
    chosen_db = options.optional_db(db, no_kb)

    from kbner.pipeline.adapt import adapt

    report = adapt(texts, out, db=chosen_db, **settings)
    if as_json:
        print_json(asdict(report))
    else:
        click.echo(
            f"Trained on {report.tokens_read:,} tokens, drawn from {report.paper_windows:,} windows of papers "
            f"and {report.description_windows:,} of descriptions."
        )
        click.echo(f"Loss on held-out text: {report.loss_before:.2f} before, {report.loss_after:.2f} after.")
        click.echo(f"Next: kbner train CORPUS --encoder {out} --out model")
    fail_if_skipped(report.skipped)
