"""What a source remembers between harvests."""

import json
import time
from collections import UserDict
from sqlite3 import Connection
from typing import Any

from kbner.kb.database import Database

SECONDS_BETWEEN_SAVES = 2.0


class Shelf(UserDict[str, Any]):
    """A source's JSON values by key. Only what has changed is written."""

    def __init__(self, connection: Connection, source: str, shelf: str) -> None:
        super().__init__()
        self._place = (source, shelf)
        self._unsaved: set[str] = set()
        rows = connection.execute("SELECT key, value FROM harvest_memory WHERE source = ? AND shelf = ?", self._place)
        self.data = {key: json.loads(value) for key, value in rows}

    def __setitem__(self, key: str, value: Any) -> None:
        self.data[key] = value
        self._unsaved.add(key)

    def __delitem__(self, key: str) -> None:
        del self.data[key]
        self._unsaved.add(key)

    def save(self, connection: Connection) -> None:
        connection.executemany(
            "DELETE FROM harvest_memory WHERE source = ? AND shelf = ? AND key = ?",
            ((*self._place, key) for key in self._unsaved),
        )
        connection.executemany(
            "INSERT INTO harvest_memory VALUES (?, ?, ?, ?)",
            ((*self._place, key, json.dumps(self.data[key])) for key in self._unsaved if key in self.data),
        )
        self._unsaved.clear()


class SelfSavingShelf(Shelf):
    """A shelf that saves itself every few seconds while it is being filled, so that a kill costs little."""

    def __init__(self, database: Database, source: str, shelf: str) -> None:
        with database.reading() as connection:
            super().__init__(connection, source, shelf)
        self._database = database
        self._saved_at = time.monotonic()

    def __setitem__(self, key: str, value: Any) -> None:
        super().__setitem__(key, value)
        if time.monotonic() - self._saved_at >= SECONDS_BETWEEN_SAVES:
            with self._database.writing() as connection:
                self.save(connection)
            self._saved_at = time.monotonic()
