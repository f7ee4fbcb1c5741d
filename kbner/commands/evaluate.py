"""`kbner evaluate`."""

from pathlib import Path

import click

from kbner.commands.options import json_option, labels_option
from kbner.commands.printing import print_json, print_scores


@click.command("evaluate")
@click.argument("gold", type=click.Path(path_type=Path))
@click.argument("predicted", type=click.Path(path_type=Path))
@labels_option
@json_option
def command(gold: Path, predicted: Path, labels: tuple[str, ...] | None, as_json: bool) -> None:
    """Score predicted mentions and relations against gold ones.

    Each side is an annotated file or folder, such as brat or JSONL. Strict needs the same label and offsets;
    relaxed, the same label and an overlap.
    """
    from kbner.pipeline.evaluate import evaluate

    scores = evaluate(gold, predicted, labels=labels).to_json()
    if as_json:
        print_json(scores)
    else:
        print_scores(scores)
