"""`kbner export`."""

from dataclasses import asdict
from pathlib import Path

import click

from kbner.commands import options
from kbner.commands.printing import print_json


@click.command("export")
@options.model_argument
@options.out_folder_option
@click.option(
    "--check",
    multiple=True,
    metavar="INPUT",
    help="Papers on which the export must find what the original does. Repeat it.  [default: the demo's text]",
)
@options.precision_option(help="auto takes int8 if that keeps the findings.")
@options.json_option
def command(model: Path, out: Path, check: tuple[str, ...], precision: str, as_json: bool) -> None:
    """Write a model for ONNX Runtime: quicker on a CPU, and run without torch."""
    from kbner.pipeline.export import export

    report = export(model, out, check=check, precision=precision)
    if as_json:
        print_json(asdict(report))
        return
    same = f"{report.findings - report.drifted:,} of {report.findings:,} sure findings are the original's"
    click.echo(f"Exported in {report.precision}; {same}. Next: kbner extract {out} paper.txt")
