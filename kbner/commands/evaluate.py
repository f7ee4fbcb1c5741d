"""`kbner evaluate`."""

from pathlib import Path

import click

from kbner.commands import options
from kbner.commands.printing import print_json, print_scores


@click.command("evaluate")
@click.argument("gold", type=click.Path(path_type=Path))
@click.argument("predicted", type=click.Path(path_type=Path))
@options.labels_option()
@options.json_option
def command(gold: Path, predicted: Path, labels: tuple[str, ...], as_json: bool) -> None:
    """Score predicted mentions and relations against gold ones.

    Each side is an annotated file or folder, such as brat or JSONL. Strict needs the same label and offsets;
    relaxed, the same label and an overlap.
    """
    from kbner.pipeline.evaluate import evaluate

    scores = evaluate(gold, predicted, labels=labels or None).to_json()
    if as_json:
        print_json(scores)
    else:
        print_scores(scores)
