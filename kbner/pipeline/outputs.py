"""Writing results in the format that a user asked for."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TypeVar

from kbner.corpus.inputs import Inputs
from kbner.corpus.sentences import sentence_spans
from kbner.corpus.writers import open_writer
from kbner.document import Document
from kbner.errors import KbnerError, UsageError
from kbner.pipeline.card_writers import CARD_FORMATS, YAML_SUFFIXES, open_card_writer
from kbner.report.places import Places
from kbner.report.roles import Roles, load_roles
from kbner.report.workflow import workflow_card

T = TypeVar("T")

_FORMAT_OF_SUFFIX = {
    **dict.fromkeys((".jsonl", ".ndjson"), "jsonl"),
    ".csv": "csv",
    **dict.fromkeys((".db", ".sqlite", ".sqlite3"), "sqlite"),
    **dict.fromkeys((".html", ".htm"), "html"),
    **dict.fromkeys(YAML_SUFFIXES, "conda"),
    **dict.fromkeys((".conll", ".iob", ".bio"), "conll"),
}
# A file of JSON lines under one of these names would only puzzle whoever opens it.
_MISLEADING_SUFFIXES = (".tsv", ".xls", ".xlsx", ".ods", ".pdf", ".docx", ".xml", ".ann", ".parquet", ".gz", ".zip")


def format_for(out: Path | None) -> str:
    """Tell the format from a file's ending. With none to go by, it is JSON lines."""
    suffix = out.suffix.lower() if out else ""
    if suffix in _MISLEADING_SUFFIXES:
        raise UsageError(f"kbner writes no {suffix} files. End --out in .jsonl, .csv, .db or .html, or give --format.")
    return _FORMAT_OF_SUFFIX.get(suffix, "jsonl")


def places_in(document: Document) -> Places:
    return Places(document, sentence_spans(document.text))


@contextmanager
def document_writer(
    format: str,
    out: Path | None,
    *,
    roles: Roles | None = None,
    gold: bool = False,
    labels: Iterable[str] = (),
    relation_types: Iterable[str] = (),
    count: int | None = None,
) -> Iterator[Callable[[Document], None]]:
    """Yield a function that writes one document. Nothing appears at `out` unless the block succeeds.

    `gold`, `labels` and `relation_types` are as for `open_writer`. `count`, the number of documents, lets a wrong call
    fail early.
    """
    out = None if out == Path("-") else out
    if format not in CARD_FORMATS:
        with open_writer(format, out, gold=gold, labels=labels, relation_types=relation_types) as write:
            yield write
        return
    chosen = roles or load_roles()
    with ExitStack() as stack:
        writer = open_card_writer(format, out, chosen, count, stack)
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
