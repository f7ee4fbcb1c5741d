"""The SQLite file: opening it safely, transactions, and the lock that lets one writer in at a time."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from kbner.errors import KbnerError, first_line

APPLICATION_ID = int.from_bytes(b"KBNR")
FORMAT_VERSION = 1  # the number of migrations in schema.py
BUSY_SECONDS = 60.0
# Shorter, because new readers queue behind a commit that is waiting for an old one, and must outlast it.
COMMIT_WAIT_SECONDS = 30.0

_ADVICE = {
    "SQLITE_NOTADB": "This is not a knowledge base; give --db a file that `kbner harvest` or `kbner kb import` made.",
    "SQLITE_CORRUPT": "Restore the file from a copy, or harvest into a new one.",
    "SQLITE_FULL": "Free some space and run the command again; the last good state is kept.",
    "SQLITE_IOERR": "Check the disk and its free space, then run the command again; the last good state is kept.",
    "SQLITE_BUSY": "Close the other program that holds it, and run the command again.",
    "SQLITE_READONLY": "Make the file and its folder writable, or work on a copy.",
    "SQLITE_CANTOPEN": "Check that the folder exists and that you may use it.",
}


class Database:
    """An open knowledge-base file.

    It uses SQLite's rollback journal, not WAL: the result is one file that can be copied, committed, opened from a
    read-only folder and kept on the network file systems that labs use.
    """

    def __init__(self, path: Path, *, create: bool = False) -> None:
        self.path = path
        if create:
            path.parent.mkdir(parents=True, exist_ok=True)
        elif not path.is_file():
            raise KbnerError(
                f"There is no knowledge base at {path}. Make one with `kbner harvest` or `kbner kb import FILE`, "
                "or name yours with --db."
            )
        with self._explained():
            # "rw" falls back to reading when the file is write-protected.
            address = f"{path.absolute().as_uri()}?mode={'rwc' if create else 'rw'}"
            self._connection = sqlite3.connect(address, uri=True, isolation_level=None)
            try:
                self._prepare(create)
            except BaseException:
                self.close()
                raise

    def close(self) -> None:
        self._connection.close()

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """Yield the connection, seeing one state throughout."""
        with self._explained(), self._connection:
            self._begin("DEFERRED", BUSY_SECONDS)
            yield self._connection

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """Yield the connection; everything written is committed together, or nothing is."""
        with self._explained(), self._connection:
            self._begin("IMMEDIATE", COMMIT_WAIT_SECONDS)
            yield self._connection

    @contextmanager
    def sole_writer(self, wait: float = 0) -> Iterator[None]:
        """Keep other harvests and imports out. The system frees the lock however the process ends."""
        from filelock import FileLock, Timeout

        lock = FileLock(f"{self.path.resolve()}.lock")
        try:
            lock.acquire(timeout=wait)
        except Timeout:
            raise KbnerError(
                f"Another harvest or import is already running on {self.path}. Let it finish, then run this one again."
            ) from None
        try:
            yield
        finally:
            lock.release()

    def _begin(self, mode: str, patience: float) -> None:
        self._connection.execute(f"PRAGMA busy_timeout = {round(1000 * patience)}")
        self._connection.execute(f"BEGIN {mode}")

    def _prepare(self, create: bool) -> None:
        with self.reading():
            version = self._format_version(create)
        self._connection.execute("PRAGMA foreign_keys = ON")
        # Changed pages stay in memory until the commit, so that readers wait for the commit alone.
        self._connection.execute("PRAGMA cache_spill = OFF")
        self._connection.execute("PRAGMA cache_size = -65536")
        if version < FORMAT_VERSION:
            self._migrate()

    def _format_version(self, create: bool) -> int:
        application, version, tables = self._connection.execute(
            "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master) "
            "FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        if application != APPLICATION_ID:
            # SQLite takes a file of one byte for an empty database.
            if tables or application or self.path.stat().st_size == 1:
                raise KbnerError(f"{self.path} is another program's file, not a knowledge base. Give --db another.")
            if not create:
                raise KbnerError(f"{self.path} is empty. Fill it with `kbner harvest` or `kbner kb import FILE`.")
            return 0
        if version > FORMAT_VERSION:
            raise KbnerError(
                f"{self.path} has format {version}, and this kbner reads up to {FORMAT_VERSION}. Upgrade kbner."
            )
        return int(version)

    def _migrate(self) -> None:
        # Imported here because sqlite-utils takes longer to load than most commands take to run.
        import sqlite_utils

        from kbner.kb.schema import migrations

        tables = sqlite_utils.Database(self._connection, execute_plugins=False)
        with self.writing() as connection:
            migrations.apply(tables)
            connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
            connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            family = "_".join(getattr(error, "sqlite_errorname", "").split("_")[:2])
            advice = _ADVICE.get(family, _ADVICE["SQLITE_CORRUPT"])
            raise KbnerError(f"{self.path}: {first_line(error)}. {advice}") from error
