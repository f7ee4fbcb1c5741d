"""The options that spread a command's work over processes and machines."""

from collections.abc import Callable
from typing import Any

import click


def spreading_options(command: Callable[..., Any]) -> Callable[..., Any]:
    for option in (
        click.option("--shard", metavar="I/N", help="Do the I-th of N shares, as one task of an array."),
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
