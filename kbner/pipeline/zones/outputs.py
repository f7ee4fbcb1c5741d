"""Writing zoned documents: as records, which are also the training format, or a sentence a row."""

import csv
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from kbner.corpus.jsonl import to_line
from kbner.document import Document
from kbner.errors import UsageError
from kbner.files import text_output
from kbner.pipeline.outputs import format_for
from kbner.spreadsheet import as_text_row


@contextmanager
def sentence_writer(format: str | None, out: Path | None) -> Iterator[Callable[[Document], object]]:
    """Yield a function that writes one document. Nothing appears at `out` unless the block succeeds."""
    format = format or format_for(out)
    if format not in ("jsonl", "csv"):
        raise UsageError(f"Zones alone are not written as {format}. End --out in .jsonl or .csv.")
    with text_output(out, for_spreadsheet=format == "csv") as file:
        if format == "jsonl":
            yield lambda document: file.write(to_line(document))
            return
        table = csv.writer(file)
        table.writerow(("document", "start", "end", "zones", "sentence"))
        yield lambda document: table.writerows(
            as_text_row((document.id, s.start, s.end, ",".join(s.zones), document.text[s.start : s.end]))
            for s in document.sentences
        )
