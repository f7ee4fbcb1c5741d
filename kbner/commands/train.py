"""`kbner train`."""

from pathlib import Path
from typing import Any

import click

from kbner.commands import options
from kbner.commands.printing import print_json, print_scores


@click.command("train")
@click.argument("corpora", metavar="CORPUS...", nargs=-1, required=True)
@options.encoder_option()
@options.db_option
@options.no_kb_option
@options.finetune_option
@options.dev_option
@options.splits_option(help="Which documents of the first corpus are train, dev and test.")
@options.seed_option
@options.out_folder_option
@click.option(
    "--match-features/--no-match-features",
    default=True,
    help="Show the model which words are known names.  [default: on]",
)
@click.option("--new-rows-only", is_flag=True, help="Of the encoder, train only the added names' embeddings.")
@click.option("--shared-vector", is_flag=True, help="Also train one vector that all added names share.")
@click.option("--augment", type=int, metavar="N", help="Add N copies of the corpus with names swapped for others.")
@click.option(
    "--label-map",
    "maps",
    multiple=True,
    metavar="CORPUS=MAP",
    help="Rename a corpus's labels by softcite, somesci or a TOML file.",
)
@click.option(
    "--transfer",
    type=click.Choice(["converted", "silver", "encoder", "negatives"]),
    help="How corpora after the first help.  [default: converted]",
)
@click.option(
    "--relations",
    type=click.Choice(["pairs", "markers", "none"]),
    help="How to learn relations, if the corpus has any.  [default: pairs]",
)
@click.option("--relation-epochs", type=int, help="[default: from the size of the corpus]")
@options.epochs_option
@click.option("--learning-rate", type=float, help="The head's.  [default: 0.003]")
@click.option("--encoder-learning-rate", type=float, help="[default: from the width of the encoder]")
@click.option("--dropout", type=float, help="The head's.  [default: from the size of the corpus]")
@click.option(
    "--readers", type=int, help="Parts of the head that vote, up to 4.  [default: from the size of the corpus]"
)
@click.option(
    "--adversarial/--no-adversarial",
    default=None,
    help="Also learn from nudged vectors.  [default: on for a small corpus and a frozen encoder]",
)
@click.option("--window", type=int, help="Tokens that the encoder reads at once.  [default: 192]")
@click.option(
    "--holdout", type=float, help="With no dev set, the share of documents that gives dev scores.  [default: 0.15]"
)
@options.device_option
@options.precision_option()
@options.json_option
def command(
    corpora: tuple[str, ...], db: Path, no_kb: bool, out: Path, maps: tuple[str, ...], as_json: bool, **settings: Any
) -> None:
    """Train a model that finds nested mentions, and their relations.

    A CORPUS is an annotated file or folder, such as brat or JSONL, or `biotoflow` or `somesci`, which are fetched by
    DOI. After an interruption, the same command resumes.
    """
    chosen_db = options.optional_db(db, no_kb)
    label_maps = options.label_maps(maps, corpora)

    from kbner.pipeline.train import train

    given = {name: value for name, value in settings.items() if value is not None}
    model = train(corpora, out, db=chosen_db, label_maps=label_maps, **given)
    if as_json:
        print_json(model.card)
        return
    for scores in model.card["scores"].values():
        click.echo(f"On {scores['on']}:")
        print_scores(scores)
    click.echo(f"Saved the model in {out}. Next: kbner extract {out} paper.txt")
