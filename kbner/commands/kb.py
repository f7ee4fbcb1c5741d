"""`kbner kb`: looking into the knowledge base, and moving names in and out."""

import textwrap
from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from kbner.commands import options
from kbner.commands.harvest import print_runs, to_minute
from kbner.commands.printing import print_json, print_table
from kbner.errors import KbnerError, UsageError
from kbner.files import text_output
from kbner.progress import log

if TYPE_CHECKING:
    from kbner.kb.search import Hit
    from kbner.kb.stats import Stats
    from kbner.kb.store import KnowledgeBase

_BINARIES_SHOWN = 12
_FORMATS = ("text", "csv", "tsv", "jsonl")
_since_option = click.option(
    "--since", metavar="WHEN", default="7d", show_default=True, help="A date (UTC), or a time ago such as 36h or 2w."
)


def _open(db: Path, *, create: bool = False) -> "KnowledgeBase":
    from kbner.kb.store import KnowledgeBase

    return KnowledgeBase(db, create=create)


@click.group("kb")
def command() -> None:
    """Inspect, search, export and add to the knowledge base."""


@command.command()
@options.db_option
@click.option("--max-age", metavar="AGE", help="Exit 1 if a source has had no good harvest for this long, as in 3d.")
@options.json_option
def stats(db: Path, max_age: str | None, as_json: bool) -> None:
    """Show what the knowledge base holds, and each source's age and last error."""
    from kbner.kb.history import parse_duration

    limit = None if max_age is None else parse_duration(max_age)
    with _open(db) as kb:
        summary = kb.stats()
    if as_json:
        print_json(asdict(summary))
    else:
        _print_stats(summary)
    if limit is not None:
        if not any(source.harvested for source in summary.sources):
            raise KbnerError(f"{db} has never been harvested. Run `kbner harvest`.")
        if stale := ", ".join(source.source for source in summary.stale(limit)):
            raise KbnerError(f"Stale, with no good harvest within {max_age}: {stale}. Run `kbner harvest`.")


@command.command()
@click.argument("words", metavar="NAME", nargs=-1, required=True)
@options.db_option
@click.option("--limit", type=click.IntRange(1, 10_000), default=10, show_default=True, help="How many tools to show.")
@options.json_option
def search(words: tuple[str, ...], db: Path, limit: int, as_json: bool) -> None:
    """Find tools by exact name, then by near name, then by words of their description."""
    from kbner.kb.export import as_record

    with _open(db) as kb:
        hits = kb.search(" ".join(words), limit=limit)
    if as_json:
        print_json([{"name": h.name, **asdict(h), "entries": list(map(as_record, h.entries))} for h in hits])
    elif hits:
        click.echo("\n\n".join(map(_describe, hits)))
    else:
        log.warning("Nothing in %s matches %r.", db, " ".join(words))


@command.command()
@options.db_option
@_since_option
@click.option("--source", help="Show only this source.")
@options.json_option
def changes(db: Path, since: str, source: str | None, as_json: bool) -> None:
    """Show what came, went and was renamed."""
    from kbner.kb.history import parse_moment

    moment = parse_moment(since)
    with _open(db) as kb:
        _check_source(kb, source)
        found = [change for change in kb.changes(moment) if source in (None, change.source)]
    if as_json:
        print_json([asdict(change) for change in found])
    elif found:
        rows = (
            (to_minute(c.at), c.source, c.change, c.name + _detail(c.change, c.detail, c.id, c.name)) for c in found
        )
        print_table(("when (UTC)", "source", "change", "entry"), rows, left=4)
    counts = Counter(change.change for change in found)
    log.info("Since %s: %s.", since, ", ".join(f"{n:,} {change}" for change, n in counts.items()) or "no changes")


@command.command()
@options.db_option
@_since_option
@options.json_option
def runs(db: Path, since: str, as_json: bool) -> None:
    """List past harvests and imports, with their errors."""
    from kbner.kb.history import parse_moment

    moment = parse_moment(since)
    with _open(db) as kb:
        found = kb.runs(moment)
    print_runs(found, as_json=as_json)
    for run in found:
        if run.error and not as_json:
            click.echo(f"{to_minute(run.started_at)}  {run.source}: {run.error}")


@command.command()
@options.db_option
@options.format_option(*_FORMATS)
@click.option("--source", help="Export only this source.")
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), help="A new file.  [default: standard output]")
def export(db: Path, output_format: str | None, source: str | None, out: Path | None) -> None:
    """Print every name, one a line; or whole entries, in the other formats."""
    from kbner.kb.export import write_entries

    with _open(db) as kb:
        _check_source(kb, source)
        entries = kb.entries(source)
    ending = out.suffix.lower().removeprefix(".") if out else ""
    output_format = output_format or (ending if ending in _FORMATS else "text")
    with text_output(out) as file:
        write_entries(entries, file, output_format)


@command.command("import")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@options.db_option
@click.option("--source", default="imported", show_default=True, help="The name to keep these entries under.")
@click.option("--column", help="The column or field that holds the names, if it is not called name.")
@click.option("--sync", is_flag=True, help="Make the source match the file: retire the entries that it lacks.")
@options.json_option
def import_(file: Path, db: Path, source: str, column: str | None, sync: bool, as_json: bool) -> None:
    """Add your own names: text, CSV, TSV, JSON, JSONL, or spaCy or Prodigy patterns."""
    from kbner.kb.lists import read_list
    from kbner.kb.store import check_import_source

    # Read first, so that a bad file leaves no empty knowledge base behind.
    check_import_source(source)
    entries = read_list(file, column=column)
    with _open(db, create=True) as kb:
        print_runs([kb.import_entries(entries, source=source, sync=sync)], as_json=as_json)


def _check_source(kb: "KnowledgeBase", source: str | None) -> None:
    if source is not None and source not in (held := kb.sources()):
        raise UsageError(f"{kb.path} has no source called {source!r}. It has {', '.join(held) or 'none'}.")


def _detail(change: str, detail: str, id: str, name: str) -> str:
    label = "" if id.casefold() == name.casefold() else f" [{id}]"
    return f"{label}, formerly {detail}" if change == "renamed" else f"{label}: {detail}" if detail else label


def _print_stats(summary: "Stats") -> None:
    click.echo(
        f"{summary.names:,} names ({summary.binaries:,} binaries) of {summary.tools:,} tools, "
        f"from {summary.entries:,} entries\n"
    )
    print_table(
        ("source", "last run", "age", "entries", "retired", "names", "binaries"),
        (
            (s.source, s.last_status, _age(s.age_hours), s.entries, s.retired, s.names, s.binaries)
            for s in summary.sources
        ),
        left=2,
    )
    for source in summary.sources:
        if source.last_error:
            click.echo(f"Last error of {source.source}: {source.last_error}")
    click.echo(f"\nKinds: {', '.join(f'{count:,} {kind}' for kind, count in summary.kinds.items()) or 'none'}")
    click.echo(f"Dangling cross-references: {summary.dangling_references:,}")
    click.echo(f"Fingerprint: {summary.fingerprint}")


def _age(hours: float | None) -> str:
    if hours is None:
        return "never"
    return f"{hours * 60:.0f} min" if hours < 1 else f"{hours:.0f} h" if hours < 48 else f"{hours / 24:.0f} days"


def _describe(hit: "Hit") -> str:
    binaries = hit.binaries
    more = f" and {len(binaries) - _BINARIES_SHOWN:,} more" if len(binaries) > _BINARIES_SHOWN else ""
    description = next((entry.description for entry in hit.entries if entry.description), "")
    facts = [
        ("kind", ", ".join(sorted({kind for entry in hit.entries for kind in entry.kinds}))),
        ("about", textwrap.shorten(description, 160, placeholder=" ...")),
        ("binaries", ", ".join(binaries[:_BINARIES_SHOWN]) + more),
        ("homepage", next((entry.homepage for entry in hit.entries if entry.homepage), "")),
        ("doi", ", ".join(list(dict.fromkeys(doi for entry in hit.entries for doi in entry.dois))[:3])),
        *((entry.source, entry.url or entry.id) for entry in hit.entries),
    ]
    how = f"{hit.match} match" + ("" if hit.matched_name == hit.name else f" on {hit.matched_name}")
    return "\n".join([f"{hit.name}  ({how})", *(f"  {label:<14} {value}" for label, value in facts if value)])
