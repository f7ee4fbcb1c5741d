"""Writing the bare text of documents."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from kbner.corpus.cutting import cut_skipped
from kbner.corpus.ids import new_file_for
from kbner.corpus.tally import Tally
from kbner.document import Document


class TextWriter:
    """Writes what is to be mined: a `.txt` per document into a folder, or all to one stream, a blank line apart."""

    def __init__(self, target: Path | Callable[[str], object]) -> None:
        self._target = target
        self._dropped = Tally()
        self._separator = ""

    def write(self, document: Document) -> None:
        text = cut_skipped(replace(document, mentions=(), relations=())).text
        if isinstance(self._target, Path):
            new_file_for(document.id, self._target, ".txt").write_bytes(text.encode())
        else:
            self._target(self._separator + text + ("" if text.endswith("\n") else "\n"))
            self._separator = "\n"
        self._dropped.add("mentions dropped", len(document.mentions))
        self._dropped.add("relations dropped", len(document.relations))

    def finish(self) -> None:
        self._dropped.report("Plain text holds no annotations")
