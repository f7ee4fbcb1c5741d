"""The options that spread a command's work over processes and machines."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from kbner.corpus.shard_index import Share

_MOST_TASKS = 100_000


def _share(_context: click.Context, _option: click.Parameter, text: str | None) -> "Share | None":
    if text is None:
        return None
    from kbner.corpus.shard_index import Share

    match = re.fullmatch(r"(\d{1,9})/(\d{1,9})", text.strip())
    number, tasks = map(int, match.groups()) if match else (0, 0)
    if not max(number, 1) <= tasks <= _MOST_TASKS:
        raise click.BadParameter(f"give this task's number and the number of tasks (at most {_MOST_TASKS:,}), as 3/8")
    # Job arrays count from 0 or from 1, so 0 is another name for the last.
    return Share(number or tasks, tasks)


def spreading_options(command: Callable[..., Any]) -> Callable[..., Any]:
    for option in (
        click.option(
            "--shard", callback=_share, metavar="I/N", help="Do the I-th of N shares, as one task of an array."
        ),
        click.option("--scheduler", metavar="ADDRESS", help="Run on the workers of this Dask scheduler."),
        click.option(
            "--workers",
            type=click.IntRange(1, 1024),
            default=1,
            metavar="N",
            help="Run in this many processes, of one thread each.  [default: 1, with all threads]",
        ),
    ):
        command = option(command)
    return command
