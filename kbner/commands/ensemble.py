"""`kbner ensemble`."""

from pathlib import Path

import click

from kbner.commands import options


@click.command("ensemble")
@click.argument("models", metavar="MODEL...", nargs=-1, required=True)
@click.option("--db", type=click.Path(path_type=Path), help="The knowledge base to keep, if the models' own differ.")
@options.out_folder_option
def command(models: tuple[str, ...], db: Path | None, out: Path) -> None:
    """Join models into one that takes their soft vote.

    They may differ in seed, training documents or encoder. The result loads like any model.
    """
    from kbner.pipeline.ensemble import ensemble

    model = ensemble(models, out, db=db)
    click.echo(f"Saved a vote of {len(model.taggers)} models in {out}.")
