"""`kbner harvest`."""

from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from kbner.commands.options import db_option, json_option
from kbner.commands.printing import print_json, print_table
from kbner.errors import KbnerError

if TYPE_CHECKING:
    from kbner.kb.history import Run


def _pairs(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
    if any("=" not in value for value in values):
        raise click.BadParameter(f"write it as {option.metavar}.")
    return dict(value.split("=", 1) for value in values)


sources_argument = click.argument("sources", metavar="[SOURCE]...", nargs=-1)
url_option = click.option(
    "--url", "urls", metavar="SOURCE=BASE", multiple=True, callback=_pairs, help="Read a source from another address."
)
set_option = click.option(
    "--set", "settings", metavar="KEY=VALUE", multiple=True, callback=_pairs, help="Change a source's setting."
)
binaries_option = click.option("--no-binaries", is_flag=True, help="Skip the requests that only give binary names.")


@click.command("harvest")
@sources_argument
@db_option
@url_option
@set_option
@click.option("--full", is_flag=True, help="List everything and notice removals. Happens by itself once a week.")
@binaries_option
@click.option("--accept-removals", is_flag=True, help="Believe a listing that has shrunk, and retire what it lacks.")
@click.option("--retries", type=click.IntRange(0, 20), default=3, show_default=True, help="Retries of each request.")
@click.option(
    "--timeout", type=click.FloatRange(0.01, 3600), default=70, show_default=True, help="Seconds of silence allowed."
)
@click.option("--wait", type=click.FloatRange(0), default=0, help="Seconds to wait for a harvest that is running.")
@json_option
def command(
    sources: tuple[str, ...],
    db: Path,
    urls: dict[str, str],
    settings: dict[str, str],
    full: bool,
    no_binaries: bool,
    accept_removals: bool,
    retries: int,
    timeout: float,
    wait: float,
    as_json: bool,
) -> None:
    """Pull tool names from registries into the knowledge base, or refresh it.

    SOURCE is biotools, bioconda, biocontainers or bioweb (all four when none is named), wikidata, sshomp, or one that
    an installed package adds. A source that fails is left as it was, and does not stop the others.
    """
    from kbner.kb.harvest import HarvestOptions, harvest
    from kbner.kb.http import Limits

    options = HarvestOptions(
        urls=urls,
        settings=settings,
        full=full,
        binaries=not no_binaries,
        accept_removals=accept_removals,
        wait=wait,
        limits=Limits(retries=retries, timeout=timeout),
    )
    runs = harvest(db, sources, options)
    print_runs(runs, as_json=as_json)
    if failed := [run.source for run in runs if run.status != "ok"]:
        raise KbnerError(f"Not up to date: {', '.join(failed)}. No name was lost; run the same command again later.")


def print_runs(runs: "Iterable[Run]", *, as_json: bool) -> None:
    if as_json:
        print_json({"runs": [asdict(run) for run in runs]})
        return
    print_table(
        ("started (UTC)", "source", "status", "added", "updated", "retired", "requests"),
        ((to_minute(r.started_at), r.source, r.status, r.added, r.updated, r.retired, r.requests) for r in runs),
        left=3,
    )


def to_minute(timestamp: str) -> str:
    return timestamp[:16].replace("T", " ")
