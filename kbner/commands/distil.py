"""`kbner distil`."""

from pathlib import Path
from typing import Any

import click

from kbner.commands import options
from kbner.commands.printing import print_json, print_scores
from kbner.defaults import DEFAULT_DISTILLATION_MINUTES, SMALL_ENCODER, SMALL_ENCODER_LAYERS
from kbner.errors import fail_if_skipped


@click.command("distil")
@options.model_argument
@click.argument("texts", metavar="TEXT...", nargs=-1, required=True)
@options.out_folder_option
@click.option("--minutes", default=DEFAULT_DISTILLATION_MINUTES, show_default=True, help="For the whole job.")
@options.encoder_option(default=SMALL_ENCODER, help="The student's: a name or a folder.")
@click.option(
    "--layers",
    type=click.IntRange(1),
    help=f"Keep only the lowest layers.  [default: {SMALL_ENCODER_LAYERS} of the default encoder, all of another]",
)
@options.seed_option
@options.device_option
@options.precision_option()
@options.json_option
def command(model: Path, texts: tuple[str, ...], out: Path, as_json: bool, **settings: Any) -> None:
    """Train a small, quick model to do what MODEL does, on unlabelled papers.

    Each TEXT gets an equal part of the first sample, so name the corpus that MODEL learnt from beside your papers.
    """
    from kbner.pipeline.distillation.run import distil

    card = distil(model, texts, out, **settings).card
    if as_json:
        print_json(card)
    else:
        click.echo(f"On {card['scores']['teacher']['on']}:")
        print_scores(card["scores"]["teacher"])
        click.echo(f"Saved the student in {out}. Next: kbner export {out} --out fast-model")
    fail_if_skipped(card["settings"]["skipped_inputs"])
