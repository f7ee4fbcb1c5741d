"""The knowledge base, as the rest of kbner and Python users see it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime
from os import PathLike
from pathlib import Path
from typing import Self

from kbner.errors import UsageError
from kbner.kb import history
from kbner.kb.cleaning import clean_text, combine, tidy
from kbner.kb.collector import collector_paused
from kbner.kb.database import BUSY_SECONDS, Database
from kbner.kb.entry import Entry
from kbner.kb.history import Change, Run
from kbner.kb.lists import read_list
from kbner.kb.reading import read_fingerprint, read_live, read_source
from kbner.kb.search import Hit, search
from kbner.kb.sources import source_names
from kbner.kb.stats import Stats, read_stats
from kbner.kb.writing import save_source

IMPORTED = "imported"


class KnowledgeBase:
    """Names of tools, or of anything else, in one SQLite file. Only live entries are seen, never retired ones."""

    def __init__(self, path: str | PathLike[str], *, create: bool = False) -> None:
        self.path = Path(path)
        self.database = Database(self.path, create=create)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"KnowledgeBase({str(self.path)!r})"

    def close(self) -> None:
        self.database.close()

    def names(self) -> list[str]:
        """Return the distinct spellings of all names, aliases and binaries, sorted."""
        with self.database.reading() as connection:
            return sorted({text for (text,) in connection.execute("SELECT text FROM live_names")})

    def entries(self, source: str | None = None) -> Iterator[Entry]:
        """Return the entries of one source or of all, ordered by source and id."""
        # Read at once, so that a slow consumer never holds up a harvest.
        with self.database.reading() as connection:
            return iter((read_live(connection) if source is None else read_source(connection, source)).values())

    def sources(self) -> list[str]:
        with self.database.reading() as connection:
            return [name for (name,) in connection.execute("SELECT name FROM sources ORDER BY name")]

    def fingerprint(self) -> str:
        """Return a hash of the content, which does not depend on when or in what order it was gathered."""
        with self.database.reading() as connection:
            return read_fingerprint(connection)

    def search(self, query: str, *, limit: int = 10) -> list[Hit]:
        """Return the tools that match exactly, then loosely, then nearly, then by their description."""
        with self.database.reading() as connection:
            return search(connection, query, limit)

    def stats(self) -> Stats:
        with self.database.reading() as connection:
            return read_stats(connection)

    def changes(self, since: datetime | None = None) -> list[Change]:
        with self.database.reading() as connection:
            return history.read_changes(connection, since)

    def runs(self, since: datetime | None = None) -> list[Run]:
        with self.database.reading() as connection:
            return history.read_runs(connection, since)

    def import_file(
        self, path: str | PathLike[str], *, source: str = IMPORTED, column: str | None = None, sync: bool = False
    ) -> Run:
        """Add the names in a text, CSV, TSV, JSON or JSONL file, whole or not at all."""
        return self.import_entries(read_list(Path(path), column=column), source=source, sync=sync)

    @collector_paused()
    def import_entries(self, entries: Iterable[Entry], *, source: str = IMPORTED, sync: bool = False) -> Run:
        """Add `entries` to those under `source`; with `sync`, replace those and retire the ones left out."""
        check_import_source(source)
        records: defaultdict[str, list[Entry]] = defaultdict(list)
        for given in entries:
            entry = tidy(replace(given, source=source))
            if not (entry.id and entry.names):
                raise UsageError(f"An entry needs an id and a name, and this one has not: {given!r:.200}")
            records[entry.id].append(entry)
        with self.database.sole_writer(wait=BUSY_SECONDS), self.database.writing() as connection:
            if not sync:
                for old in read_source(connection, source).values():
                    records[old.id].append(old)
            run_id = history.start_run(connection, source, harvested=False)
            tally = save_source(connection, run_id, source, {id: combine(same) for id, same in records.items()})
            return history.finish_run(connection, run_id, "ok", tally=tally, complete=sync)


def check_import_source(source: str) -> None:
    """Refuse a name under which imported entries would not be safe."""
    if not source or source != clean_text(source):
        raise UsageError(f"{source!r} cannot name a source. Use a plain word, such as my-lab.")
    if source in source_names():
        raise UsageError(f"The next harvest of {source} would retire what you import. Choose another --source.")
