"""The formats that are made from each paper's workflow card."""

import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Protocol, TextIO

from kbner.corpus.ids import new_file_for
from kbner.errors import KbnerError, UsageError
from kbner.files import new_folder, new_text_file, text_output
from kbner.report.conda import environment_file
from kbner.report.csv_table import CsvWriter
from kbner.report.database import DatabaseWriter
from kbner.report.places import Places
from kbner.report.roles import Roles
from kbner.report.workflow import WorkflowCard

CARD_FORMATS = ("csv", "sqlite", "html", "conda")
YAML_SUFFIXES = (".yml", ".yaml")
_ONE_PAPER_ONLY = "An environment file is for one paper, and there are more. Give --format conda --out FOLDER."


class CardWriter(Protocol):
    def write(self, card: WorkflowCard, places: Places) -> None: ...

    def finish(self) -> None: ...


def open_card_writer(format: str, out: Path | None, roles: Roles, count: int | None, stack: ExitStack) -> CardWriter:
    match format:
        case "csv":
            return CsvWriter(stack.enter_context(text_output(out, for_spreadsheet=True)), roles)
        case "html":
            from kbner.report.papers_page import PageWriter  # no other format waits for jinja2

            file = stack.enter_context(text_output(out))
            spool = tempfile.TemporaryFile("w+", encoding="utf-8", newline="")  # noqa: SIM115
            return PageWriter(file, stack.enter_context(spool), roles)
        case "sqlite":
            return DatabaseWriter(stack.enter_context(_new_database(out)))
        case _ if out and out.suffix.lower() not in YAML_SUFFIXES and (out.is_dir() or not out.exists()):
            return _EnvironmentFolder(stack.enter_context(new_folder(out)))
        case _:
            if count and count > 1:
                raise UsageError(_ONE_PAPER_ONLY)
            return _OneEnvironment(stack.enter_context(text_output(out)))


@contextmanager
def _new_database(out: Path | None) -> Iterator[sqlite3.Connection]:
    if out is None or (out.exists() and not out.is_file()):
        raise UsageError("An SQLite database is a file. Add --out FILE.db.")
    # The empty scratch file that stands in for `out` becomes the database, so it needs no journal of its own.
    with new_text_file(out) as scratch, closing(sqlite3.connect(scratch.name)) as connection:
        try:
            connection.execute("PRAGMA journal_mode = OFF")
            yield connection
        except sqlite3.OperationalError as error:
            raise KbnerError(f"{out} cannot be written ({error}). Free some space and run the command again.") from None


class _EnvironmentFolder:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def write(self, card: WorkflowCard, places: Places) -> None:
        new_file_for(card.document.id, self._folder, ".yml").write_bytes(environment_file(card).encode())

    def finish(self) -> None:
        """Do nothing: each file is complete in itself."""


class _OneEnvironment:
    def __init__(self, file: TextIO) -> None:
        self._file = file
        self._text = ""

    def write(self, card: WorkflowCard, places: Places) -> None:
        if self._text:
            raise UsageError(_ONE_PAPER_ONLY)
        self._text = environment_file(card)

    def finish(self) -> None:
        self._file.write(self._text)
