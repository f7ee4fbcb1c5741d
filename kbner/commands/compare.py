"""`kbner compare`."""

from pathlib import Path
from typing import Any

import click

from kbner.commands import options
from kbner.commands.printing import print_json, print_table


def _numbers(_context: click.Context, _option: click.Parameter, text: str | None) -> list[int]:
    items = (text or "").replace(",", " ").split()
    if not all(item.isdecimal() for item in items):
        raise click.BadParameter("give whole numbers with commas between them, such as 2,4,8")
    return [int(item) for item in items]


@click.command("compare")
@click.argument("corpus")
@options.encoder_option()
@options.db_option
@options.no_kb_option
@click.option(
    "--out",
    required=True,
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="A new or empty folder, or that of an earlier comparison, whose runs are reused.",
)
@click.option("--arms", metavar="FILE", help="A TOML file of arms, instead of the default five.")
@click.option("--only", multiple=True, metavar="ARM", help="Run just this arm. Repeat it; the first is the baseline.")
@click.option("--test", metavar="CORPUS", help="A fixed test set, instead of cross-validation.")
@options.splits_option()
@click.option("--paper-protocol", is_flag=True, help="The BioToFlow paper's: five splits, five seeds, its settings.")
@click.option("--folds", type=int, help="Folds of cross-validation by document.  [default: 4]")
@click.option("--seeds", callback=_numbers, metavar="N,N", help="[default: 1,2, or 1 to 5 with a fixed test set]")
@options.labels_option()
@click.option("--curve", callback=_numbers, metavar="N,N", help="Also train on these numbers of documents.")
@click.option("--dry-run", is_flag=True, help="State the expected time, and stop.")
@options.device_option
@options.precision_option()
@options.spreading_options
@options.json_option
def command(
    corpus: str, db: Path, no_kb: bool, out: Path, labels: tuple[str, ...], as_json: bool, **settings: Any
) -> None:
    """Show whether the knowledge helped.

    By default it trains {base, extended vocabulary} x {frozen, fine-tuned} and the recommended recipe, and gives each
    one's difference from the first with a 95 % interval. Finished runs in --out are never repeated.
    """
    chosen_db = options.optional_db(db, no_kb)

    from kbner.pipeline.comparison.run import compare
    from kbner.report.comparison import REPORT_FILE, as_record
    from kbner.report.comparison_tables import tables

    comparison = compare(corpus, out, db=chosen_db, labels=labels or None, **settings)
    if comparison is None:
        return
    if as_json:
        print_json(as_record(comparison))
        return
    for table in tables(comparison):
        click.echo(table.title)
        print_table(table.header, table.rows)
        click.echo()
    click.echo(f"The report is {out / REPORT_FILE}.\n")
    click.echo("\n".join(comparison.verdict()))
