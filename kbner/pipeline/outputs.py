"""Writing results in the format that a user asked for."""

import io
import sqlite3
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Protocol, TextIO, TypeVar

from kbner.corpus.ids import new_file_for
from kbner.corpus.inputs import Inputs
from kbner.corpus.sentences import sentence_spans
from kbner.corpus.writers import open_writer
from kbner.document import Document
from kbner.errors import KbnerError, UsageError
from kbner.files import new_folder, new_text_file
from kbner.report.conda import environment_file
from kbner.report.csv_table import CsvWriter
from kbner.report.database import DatabaseWriter
from kbner.report.places import Places
from kbner.report.roles import Roles, load_roles
from kbner.report.workflow import WorkflowCard, workflow_card

T = TypeVar("T")

CARD_FORMATS = ("csv", "sqlite", "html", "conda")
_YAML_SUFFIXES = (".yml", ".yaml")
_FORMAT_OF_SUFFIX = {
    **dict.fromkeys((".jsonl", ".ndjson"), "jsonl"),
    ".csv": "csv",
    **dict.fromkeys((".db", ".sqlite", ".sqlite3"), "sqlite"),
    **dict.fromkeys((".html", ".htm"), "html"),
    **dict.fromkeys(_YAML_SUFFIXES, "conda"),
    **dict.fromkeys((".conll", ".iob", ".bio"), "conll"),
}
# A file of JSON lines under one of these names would only puzzle whoever opens it.
_MISLEADING_SUFFIXES = (".tsv", ".xls", ".xlsx", ".ods", ".pdf", ".docx", ".xml", ".ann", ".parquet", ".gz", ".zip")
_ONE_PAPER_ONLY = "An environment file is for one paper, and there are more. Give --format conda --out FOLDER."


class CardWriter(Protocol):
    def write(self, card: WorkflowCard, places: Places) -> None: ...

    def finish(self) -> None: ...


def format_for(out: Path | None) -> str:
    """Tell the format from a file's ending. With none to go by, it is JSON lines."""
    suffix = out.suffix.lower() if out else ""
    if suffix in _MISLEADING_SUFFIXES:
        raise UsageError(f"kbner writes no {suffix} files. End --out in .jsonl, .csv, .db or .html, or give --format.")
    return _FORMAT_OF_SUFFIX.get(suffix, "jsonl")


def places_in(document: Document) -> Places:
    return Places(document, sentence_spans(document.text))


@contextmanager
def text_output(out: Path | None, *, for_spreadsheet: bool = False) -> Iterator[TextIO]:
    """Yield a new file, or standard output as UTF-8 whatever the locale."""
    if out is None or out == Path("-"):
        stream = io.TextIOWrapper(sys.stdout.buffer, encoding="utf-8", newline="")
        try:
            yield stream
        finally:
            stream.detach()
        return
    with new_text_file(out) as file:
        if for_spreadsheet and file.seekable():
            # Without the mark, Excel reads UTF-8 as the system's code page.
            file.write("\ufeff")
        yield file


@contextmanager
def document_writer(
    format: str,
    out: Path | None,
    *,
    roles: Roles | None = None,
    labels: Iterable[str] = (),
    relation_types: Iterable[str] = (),
    count: int | None = None,
) -> Iterator[Callable[[Document], None]]:
    """Yield a function that writes one document. Nothing appears at `out` unless the block succeeds.

    `labels` and `relation_types` are offered to annotators. `count`, the number of documents, lets a wrong call fail
    early.
    """
    out = None if out == Path("-") else out
    if format not in CARD_FORMATS:
        with open_writer(format, out, labels=labels, relation_types=relation_types) as write:
            yield write
        return
    chosen = roles or load_roles()
    with ExitStack() as stack:
        writer = _card_writer(format, out, chosen, count, stack)
        yield lambda document: writer.write(workflow_card(document, chosen), places_in(document))
        writer.finish()


def write_each(items: Iterable[T], write: Callable[[T], object], inputs: Inputs) -> Iterator[T]:
    """Yield each item once it is written. `inputs` is told of those that the format cannot hold."""
    written = False
    for item in items:
        try:
            write(item)
        except UsageError:
            raise
        except KbnerError as error:
            inputs.skip(error)
        else:
            written = True
            yield item
    if inputs.failures and not written:
        # An empty output would only stand in the way of the next try.
        raise KbnerError("Every document was skipped, so nothing was written. Mend the faults named above.")


def _card_writer(format: str, out: Path | None, roles: Roles, count: int | None, stack: ExitStack) -> CardWriter:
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
        case _ if out and out.suffix.lower() not in _YAML_SUFFIXES and (out.is_dir() or not out.exists()):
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
