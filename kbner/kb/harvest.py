"""Bringing a knowledge base up to date: each source is fetched, checked and committed on its own."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from os import PathLike
from pathlib import Path
from urllib.parse import urlsplit

from kbner import __version__
from kbner.errors import KbnerError, UsageError, first_line
from kbner.kb.cleaning import clean_text, tidy
from kbner.kb.database import Database
from kbner.kb.entry import Entry, Name
from kbner.kb.history import INTERRUPTED, Run, Status, finish_run, latest_run, start_run, timestamp
from kbner.kb.http import Client, Limits, SourceError, without_credentials
from kbner.kb.memory import SelfSavingShelf, Shelf
from kbner.kb.reading import read_source
from kbner.kb.safeguards import has_binaries, readable_entries, refuse_losses, refuse_shrinkage
from kbner.kb.sources import BUILT_IN_SOURCES, DEFAULT_SOURCES, load_source
from kbner.kb.sources.base import Source, Visit
from kbner.kb.writing import save_source
from kbner.progress import log

# Just under a week, so that a weekly job that starts a little early still lists everything.
FULL_LISTING_INTERVAL = timedelta(days=6, hours=18)


@dataclass(frozen=True, slots=True)
class HarvestOptions:
    """How to harvest. `urls` and `settings` override the sources' own; `wait` is for another run's lock, in seconds."""

    urls: Mapping[str, str] = field(default_factory=dict)
    settings: Mapping[str, str] = field(default_factory=dict)
    full: bool = False
    binaries: bool = True
    accept_removals: bool = False
    wait: float = 0.0
    limits: Limits = field(default_factory=Limits)


def harvest(
    path: str | PathLike[str], sources: Iterable[str | Source] = (), options: HarvestOptions | None = None
) -> list[Run]:
    """Refresh the knowledge base at `path`, making it if need be. A source that fails is a failed run, not an error."""
    options = options or HarvestOptions()
    chosen = choose_sources(sources, options)
    with closing(Database(Path(path), create=True)) as database, database.sole_writer(options.wait):
        return [_harvest_source(database, source, options) for source in chosen]


def choose_sources(sources: Iterable[str | Source], options: HarvestOptions) -> list[Source]:
    """Return the sources with the options' addresses and settings, refusing any option that none would read."""
    loaded = (load_source(given) if isinstance(given, str) else given for given in list(sources) or DEFAULT_SOURCES)
    chosen = list({source.name: source for source in loaded}.values())
    known = [*chosen, *map(load_source, BUILT_IN_SOURCES)]
    _check_keys("--url", options.urls, [key for source in known for key in source.urls])
    _check_keys("--set", options.settings, [key for source in known for key in source.settings])
    for key, url in options.urls.items():
        if not _is_web_address(url):
            raise UsageError(f"--url {key} needs an address that starts with http:// or https://, such as a mirror's.")
    return [
        replace(
            source,
            urls={key: options.urls.get(key, default).rstrip("/") for key, default in source.urls.items()},
            settings={key: options.settings.get(key, default) for key, default in source.settings.items()},
        )
        for source in chosen
    ]


def _check_keys(option: str, given: Iterable[str], known: list[str]) -> None:
    for key in given:
        if key not in known:
            raise UsageError(f"{option} has no key called {key!r}. Choose from {', '.join(dict.fromkeys(known))}.")


def _is_web_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def _harvest_source(database: Database, source: Source, options: HarvestOptions) -> Run:
    started_at = timestamp()
    run_id = downloads = None
    with closing(Client(options.limits)) as client:
        try:
            with database.writing() as connection:
                new_run_id = start_run(connection, source.name, harvested=True)
            run_id = new_run_id
            downloads = SelfSavingShelf(database, source.name, "downloads")
            return _refresh(database, run_id, source, options, client, downloads)
        except BaseException as error:
            status: Status = "failed" if isinstance(error, Exception) else "interrupted"
            cause = _cause(error) if status == "failed" else INTERRUPTED
            run = Run(source.name, started_at, timestamp(), status, requests=client.requests, error=cause)
            # On a full disk not even the failure can be recorded; the next run marks this one as interrupted.
            with suppress(KbnerError), database.writing() as connection:
                if downloads is not None:
                    downloads.save(connection)
                if run_id is not None:
                    run = finish_run(connection, run_id, status, requests=client.requests, error=cause)
            if status == "interrupted":
                raise
            log.error("%s failed and is left as it was: %s", source.name, cause)
            return run


def _refresh(
    database: Database, run_id: int, source: Source, options: HarvestOptions, client: Client, downloads: Shelf
) -> Run:
    with database.reading() as connection:
        before = {entry.id: entry for entry in read_source(connection, source.name).values()}
        state = Shelf(connection, source.name, "state")
        last_complete = latest_run(connection, source.name, "complete")
    setup = _setup_digest(source)
    if options.full or options.accept_removals or state.get("setup") != setup or _is_overdue(last_complete):
        state.clear()
    log.info("%s: %s", source.name, "asking what has changed" if state else "listing everything")

    visit = Visit(client, source.urls, source.settings, before.keys(), state, downloads)
    listing = source.fetch_entries(visit)
    entries = readable_entries(source.name, listing.entries, before)
    if listing.complete and not entries:
        raise SourceError("the listing is empty")
    if not listing.complete:
        entries = before | entries
    if source.fetch_binaries:
        entries = {
            id: _with_binaries(entry, before[id].names_of_type("binary")) if id in before else entry
            for id, entry in entries.items()
        }
    if not options.accept_removals:
        refuse_losses(before, entries)
    problem = _add_binaries(source, visit, entries, options) if options.binaries else None

    state["setup"] = setup
    with database.writing() as connection:
        tally = save_source(connection, run_id, source.name, entries)
        state.save(connection)
        downloads.save(connection)
        status: Status = "partial" if problem else "ok"
        run = finish_run(
            connection, run_id, status, tally=tally, complete=listing.complete, requests=client.requests, error=problem
        )
    log.info(
        "%s: %s added, %s updated, %s retired", source.name, *(f"{n:,}" for n in (run.added, run.updated, run.retired))
    )
    if problem:
        log.error("%s: the entries are saved, but %s", source.name, problem)
    return run


def _add_binaries(source: Source, visit: Visit, entries: dict[str, Entry], options: HarvestOptions) -> str | None:
    """Put fresh binaries into `entries`, and return what went wrong, if anything did."""
    if source.fetch_binaries is None:
        return None
    state_before = dict(visit.state)
    fresh: dict[str, Entry] = {}
    problem = None
    try:
        for id, binaries in source.fetch_binaries(visit, entries.keys()):
            fresh[id] = _with_binaries(entries[id], binaries)
    except SourceError as error:
        problem = f"not all binaries could be fetched: {_cause(error)}"
    unlisted = [] if problem else [id for id, entry in entries.items() if id not in fresh and has_binaries(entry)]
    try:
        if options.accept_removals:
            fresh |= {id: _with_binaries(entries[id], ()) for id in unlisted}
        else:
            refuse_shrinkage(len(unlisted), sum(map(has_binaries, entries.values())))
            refuse_losses(entries, entries | fresh)
        entries.update(fresh)
    except SourceError as error:
        problem = f"the binaries were refused: {_cause(error)}"
        # Or the next run would be told that the refused reply has not changed.
        visit.state.clear()
        visit.state.update(state_before)
    return problem


def _with_binaries(entry: Entry, binaries: Iterable[str]) -> Entry:
    if (names := tuple(binaries)) == entry.names_of_type("binary"):
        return entry
    others = (name for name in entry.names if name.type != "binary")
    return tidy(replace(entry, names=(*others, *(Name(text, "binary") for text in names))))


def _setup_digest(source: Source) -> str:
    """Identify all that makes an earlier harvest's marks meaningless: another server, setting or release."""
    setup = [__version__, dict(source.urls), dict(source.settings)]
    return hashlib.sha256(json.dumps(setup, sort_keys=True).encode()).hexdigest()


def _is_overdue(last_complete: Run | None) -> bool:
    if last_complete is None:
        return True
    return datetime.now(UTC) - datetime.fromisoformat(last_complete.started_at) >= FULL_LISTING_INTERVAL


def _cause(error: BaseException) -> str:
    # Any exception is caught, since a fault in one source's code must not stop the other sources.
    cause = str(error) if isinstance(error, KbnerError) else f"{type(error).__name__}: {first_line(error)}"
    return without_credentials(clean_text(cause))
