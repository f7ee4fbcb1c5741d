"""`kbner check`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from kbner.commands import options
from kbner.commands.printing import print_json, print_table
from kbner.errors import KbnerError, fail_if_skipped
from kbner.progress import track

if TYPE_CHECKING:
    from kbner.pipeline.curation.check import Check


@click.command("check")
@options.model_argument
@options.inputs_argument
@options.newer_db_option
@click.option(
    "--reference",
    multiple=True,
    metavar="INPUT",
    help="Compare with these papers, not with the figures recorded at training. Repeat it.",
)
@options.sections_option()
@options.device_option
@options.precision_option()
@options.json_option
def command(
    model: Path,
    inputs: tuple[str, ...],
    db: Path | None,
    reference: tuple[str, ...],
    sections: str | None,
    device: str,
    precision: str,
    as_json: bool,
) -> None:
    """Exit 1 if a model is due for retraining.

    It is due when, on new papers, the share of names that link or the model's confidence has fallen below what was
    recorded at training, on documents that it had not learnt from.
    """
    from kbner.corpus.inputs import Inputs
    from kbner.pipeline.curation.check import check, read_papers, recorded_baseline
    from kbner.pipeline.model_folder import load

    documents, earlier = Inputs(inputs, sections), Inputs(reference, sections)
    loaded = load(model, db=db, device=device, precision=precision)
    baseline = (
        read_papers(loaded, track(earlier, "Reference", earlier.count)) if reference else recorded_baseline(loaded)
    )
    result = check(baseline, read_papers(loaded, track(documents, "Extracting", documents.count)))
    if as_json:
        print_json(asdict(result))
    else:
        _print(result)
    if fallen := " and the ".join(each.measure for each in result.comparisons if each.verdict == "fallen"):
        raise KbnerError(
            f"Retraining is due: the {fallen} fell. Harvest, correct the passages of `kbner prelabel --model`, "
            "and train again."
        )
    fail_if_skipped(earlier.failures)
    fail_if_skipped(documents.failures)


def _print(result: "Check") -> None:
    rows = (
        (
            c.measure,
            c.verdict,
            *(100 * c.baseline.value, c.baseline.names, 100 * c.now.value, c.now.names, 100 * c.allowed_drop),
        )
        for c in result.comparisons
    )
    print_table(("measure", "verdict", "baseline %", "names", "now %", "names", "allowed drop"), rows, left=2)
    if all(each.verdict == "too few names" for each in result.comparisons):
        click.echo(f"Too few names were found in {result.documents:,} documents to tell. Check more papers at once.")
    elif not result.retraining_due:
        click.echo(f"No retraining is due, on the evidence of {result.documents:,} documents.")
