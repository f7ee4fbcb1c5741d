"""`kbner extend-vocab`."""

from dataclasses import asdict
from pathlib import Path

import click

from kbner.commands import options
from kbner.commands.printing import print_json, print_table


@click.command("extend-vocab")
@options.db_option
@options.encoder_option()
@options.out_folder_option
@options.json_option
def command(db: Path, encoder: str, out: Path, as_json: bool) -> None:
    """Add the knowledge base's names to an encoder.

    Each name becomes one token, whose embedding is the mean of its old pieces'. Plain transformers loads the result.
    An encoder that was extended before gets only the names that it lacks.
    """
    from kbner.pipeline.extend import LEFT_OUT_FILE, extend_vocab

    report = extend_vocab(db, out, encoder=encoder)
    if as_json:
        print_json(asdict(report) | {"left_out": {reason: len(names) for reason, names in report.left_out.items()}})
        return
    click.echo(f"Added {report.added:,} of {report.names:,} names. {out} has {report.vocabulary_size:,} tokens.")
    click.echo(
        f"Pieces per name: {report.pieces_per_name_before:.2f} before, {report.pieces_per_name_after:.2f} after."
    )
    if report.left_out:
        click.echo(f"Left out (all are listed in {out / LEFT_OUT_FILE}):")
        rows = [
            (reason, ", ".join(name[:30] for name in names[:3]), len(names))
            for reason, names in report.left_out.items()
        ]
        print_table(("Reason", "Examples", "Names"), rows, left=2)
