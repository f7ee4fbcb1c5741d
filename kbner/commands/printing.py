"""Results on standard output."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import click


def print_json(value: object) -> None:
    click.echo(json.dumps(value, indent=2, ensure_ascii=False))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], *, left: int = 1) -> None:
    """Print plain aligned columns, the first `left` of them flush left. No cell is ever cut or read as markup."""
    lines = [list(header), *([_cell(value) for value in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = (cell.ljust(widths[i]) if i < left else cell.rjust(widths[i]) for i, cell in enumerate(line))
        click.echo("  ".join(cells).rstrip())


def print_scores(scores: Mapping[str, Any]) -> None:
    from kbner.evaluation.scores import score_tables

    for number, table in enumerate(score_tables(scores)):
        click.echo("\n" * bool(number), nl=False)
        print_table(*table)


def print_zone_scores(scores: Mapping[str, Any]) -> None:
    from kbner.evaluation.zones import zone_table

    print_table(*zone_table(scores))


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.1f}"
    return f"{value:,}" if isinstance(value, int) else str(value)
