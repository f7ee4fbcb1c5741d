"""The run store: every trained model's predictions, keyed by all that decided them."""

import json
import sqlite3
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np
from sqlite_utils import Database, Migrations

from kbner.document import Document
from kbner.errors import KbnerError, first_line
from kbner.evaluation.scores import score
from kbner.keys import digest
from kbner.ner.chain import TAG_COUNT, Scores
from kbner.ner.channels import Channels

FORMAT_VERSION = 1
_SECONDS_TO_WAIT_FOR_A_WRITER = 120
# Chances this small never reach a prediction, and as zeros they take no room.
_NEGLIGIBLE = 1e-4

migrations = Migrations("kbner-runs")


@migrations()
def first_schema(db: Database) -> None:
    for statement in (
        """CREATE TABLE fits (
            key TEXT PRIMARY KEY, settings TEXT NOT NULL, channels TEXT NOT NULL,
            seconds REAL NOT NULL, finished TEXT NOT NULL DEFAULT (datetime('now')))""",
        """CREATE TABLE probabilities (
            fit TEXT NOT NULL REFERENCES fits, position INTEGER NOT NULL, data BLOB NOT NULL,
            PRIMARY KEY (fit, position))""",
        """CREATE TABLE runs (
            key TEXT PRIMARY KEY, arm TEXT NOT NULL, fold INTEGER NOT NULL, seed INTEGER NOT NULL,
            training_documents INTEGER NOT NULL, settings TEXT NOT NULL)""",
        """CREATE TABLE counts (
            run TEXT NOT NULL REFERENCES runs, document TEXT NOT NULL, label TEXT NOT NULL, gold INTEGER NOT NULL,
            predicted INTEGER NOT NULL, strict INTEGER NOT NULL, relaxed INTEGER NOT NULL,
            PRIMARY KEY (run, document, label))""",
        "PRAGMA user_version = 1",
    ):
        db.execute(statement)


@migrations()
def answers_of_language_models(db: Database) -> None:
    db.execute("ALTER TABLE fits ADD COLUMN answers TEXT NOT NULL DEFAULT '{}'")


@dataclass(frozen=True, slots=True)
class Fit:
    """What one model made of the test documents. Votes and thresholds need nothing more.

    `answers` counts a language model's by what became of them.
    """

    channels: Channels
    probabilities: Sequence[Scores]
    seconds: float
    answers: Mapping[str, int] = field(default_factory=dict)


# Each with the settings that decided it.
Fits = list[tuple[Mapping[str, object], Fit]]


class RunStore:
    def __init__(self, path: Path) -> None:
        self._connection = sqlite3.connect(path, timeout=_SECONDS_TO_WAIT_FOR_A_WRITER)
        try:
            if (version := self._connection.execute("PRAGMA user_version").fetchone()[0]) > FORMAT_VERSION:
                raise KbnerError(f"{path} was written by a newer kbner (format {version}). Upgrade kbner.")
            migrations.apply(Database(self._connection))
        except sqlite3.DatabaseError as error:
            raise KbnerError(f"{path} is not a run store ({first_line(error)}). Choose another --out.") from None

    def close(self) -> None:
        self._connection.close()

    def has_fit(self, key: str) -> bool:
        return self._connection.execute("SELECT 1 FROM fits WHERE key = ?", (key,)).fetchone() is not None

    def add_fits(self, fits: Fits) -> None:
        for settings, fit in fits:
            self._add_fit(digest(settings), settings, fit)

    def _add_fit(self, key: str, settings: Mapping[str, object], fit: Fit) -> None:
        blobs = [zlib.compress(np.where(p < _NEGLIGIBLE, 0, p).astype("<f2").tobytes()) for p in fit.probabilities]
        with self._connection:
            self._connection.execute(
                "INSERT OR IGNORE INTO fits (key, settings, channels, answers, seconds) VALUES (?, ?, ?, ?, ?)",
                (key, *map(json.dumps, (settings, fit.channels.items, fit.answers)), fit.seconds),
            )
            self._connection.executemany(
                "INSERT OR IGNORE INTO probabilities VALUES (?, ?, ?)", ((key, *row) for row in enumerate(blobs))
            )

    def fit(self, key: str) -> Fit:
        query = "SELECT channels, seconds, answers FROM fits WHERE key = ?"
        items, seconds, answers = self._connection.execute(query, (key,)).fetchone()
        channels = Channels(tuple((label, depth) for label, depth in json.loads(items)))
        probabilities = [
            np.frombuffer(zlib.decompress(data), "<f2").reshape(-1, len(channels), TAG_COUNT).astype(np.float32)
            for (data,) in self._connection.execute(
                "SELECT data FROM probabilities WHERE fit = ? ORDER BY position", (key,)
            )
        ]
        return Fit(channels, probabilities, seconds, json.loads(answers))

    def add_run(
        self, key: str, row: tuple[str, int, int, int], settings: object, pairs: Sequence[tuple[Document, Document]]
    ) -> None:
        """Record a run's counts per document and label. `row` is its arm, fold, seed and training size."""
        counts = [
            (key, gold.id, label, *asdict(count).values())
            for gold, predicted in pairs
            for label, count in score([(gold, predicted)]).labels.items()
        ]
        with self._connection:
            self._connection.execute(
                "INSERT OR IGNORE INTO runs VALUES (?, ?, ?, ?, ?, ?)", (key, *row, json.dumps(settings))
            )
            self._connection.executemany("INSERT OR IGNORE INTO counts VALUES (?, ?, ?, ?, ?, ?, ?)", counts)
