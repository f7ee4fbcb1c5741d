"""Writing documents in the format that a user asked for."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from kbner.corpus.brat_writer import BratWriter
from kbner.corpus.jsonl import to_line
from kbner.document import Document
from kbner.errors import UsageError
from kbner.files import new_folder, new_text_file


@contextmanager
def document_writer(format: str, out: Path | None) -> Iterator[Callable[[Document], object]]:
    """Yield a function that writes one document. Nothing appears at `out` unless the block succeeds."""
    to_standard_output = out is None or out == Path("-")
    if format == "brat":
        if out is None or to_standard_output:
            raise UsageError("brat is a folder of files. Add --out FOLDER.")
        with new_folder(out) as folder:
            writer = BratWriter(folder)
            yield writer.write
            writer.finish()
    elif out is None or to_standard_output:
        yield _print
    else:
        with new_text_file(out) as file:
            yield lambda document: file.write(to_line(document))


def _print(document: Document) -> None:
    # JSON lines are UTF-8 whatever the terminal's locale, and a reader of the pipe gets each as it is ready.
    sys.stdout.buffer.write(to_line(document).encode())
    sys.stdout.buffer.flush()
