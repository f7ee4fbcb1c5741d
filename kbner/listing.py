"""Lists and sets that grow with a corpus. They lie in temporary databases, so memory does not grow with them."""

import os
import sqlite3
from collections.abc import Iterator
from pathlib import Path


def scratch_database(schema: str) -> sqlite3.Connection:
    """Return a database that spills into a nameless temporary file, and is gone with the connection."""
    connection = sqlite3.connect("", check_same_thread=False)
    connection.executescript(f"PRAGMA journal_mode = OFF; PRAGMA cache_size = -500; {schema}")
    return connection


class SeenSet:
    def __init__(self) -> None:
        self._db = scratch_database("CREATE TABLE seen (item BLOB PRIMARY KEY) WITHOUT ROWID")

    def is_new(self, item: str) -> bool:
        """Say whether this is the first time that it is asked about."""
        data = item.encode(errors="surrogatepass")
        return self._db.execute("INSERT OR IGNORE INTO seen VALUES (?)", (data,)).rowcount == 1


def walk(folder: Path) -> Iterator[tuple[Path, Path]]:
    """Yield every file below a folder, in order, with its real path.

    Links are followed, and hidden files and archive litter passed over. No plain file is asked for its details, which
    on a cluster's file system would take far longer than the listing.
    """
    visited = SeenSet()
    db = scratch_database(
        "CREATE TABLE entries (parent, is_folder, name, is_link, PRIMARY KEY (parent, is_folder, name)) WITHOUT ROWID"
    )

    def visit(parent: Path) -> Iterator[tuple[Path, Path]]:
        real = parent.resolve()
        if not visited.is_new(str(real)):
            return
        key = bytes(real)
        with os.scandir(parent) as entries:
            shown = (entry for entry in entries if not entry.name.startswith(".") and entry.name != "__MACOSX")
            rows = ((key, entry.is_dir(), os.fsencode(entry.name), entry.is_symlink()) for entry in shown)
            db.executemany("INSERT INTO entries VALUES (?, ?, ?, ?)", rows)
        query = "SELECT is_folder, name, is_link FROM entries WHERE parent = ? ORDER BY is_folder, name"
        for is_folder, name, is_link in db.execute(query, (key,)):
            path = parent / os.fsdecode(name)
            if is_folder:
                yield from visit(path)
            else:
                yield path, Path(os.path.realpath(path)) if is_link else real / path.name

    return visit(folder)
