"""From a format's name to its writer."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Protocol

from kbner.corpus.brat_writer import BratWriter
from kbner.corpus.conll_writer import ConllWriter
from kbner.corpus.jsonl import JsonlWriter
from kbner.corpus.prodigy_writer import ProdigyWriter
from kbner.corpus.text_writer import TextWriter
from kbner.document import Document
from kbner.errors import UsageError
from kbner.files import new_folder, new_text_file
from kbner.progress import log

FORMATS = ("jsonl", "brat", "conll", "prodigy", "label-studio", "text")
TASK_FORMATS = ("prodigy", "label-studio")
CONFIGURATION_SUFFIX = ".config.xml"


class Writer(Protocol):
    def write(self, document: Document) -> None: ...

    def finish(self) -> None: ...


@contextmanager
def open_writer(
    format: str,
    out: Path | None,
    *,
    gold: bool = False,
    labels: Iterable[str] = (),
    relation_types: Iterable[str] = (),
) -> Iterator[Callable[[Document], None]]:
    """Yield a function that writes one document, to `out` or else to standard output, in the order given.

    Nothing appears at `out` unless the block succeeds. Unless `gold`, Prodigy and Label Studio get the mentions as
    suggestions, which are not trained on until someone accepts them. `labels` and `relation_types` are offered to
    annotators in brat and Label Studio even if no document uses them.
    """
    if format not in FORMATS:
        raise UsageError(f"There is no format {format!r}. Choose from {', '.join(FORMATS)}.")
    out = None if out == Path("-") else out
    with ExitStack() as stack:

        def stream(path: Path | None) -> Callable[[str], object]:
            return stack.enter_context(new_text_file(path)).write if path else _print

        writer: Writer
        match format:
            case "brat":
                if out is None:
                    raise UsageError("brat is a folder of files. Add --out FOLDER.")
                writer = BratWriter(stack.enter_context(new_folder(out)), labels, relation_types)
            case "text":
                writer = TextWriter(stack.enter_context(new_folder(out)) if out else _print)
            case "conll":
                writer = ConllWriter(stream(out))
            case "prodigy":
                writer = ProdigyWriter(stream(out), gold=gold)
            case "label-studio":
                # Its XML quoting brings urllib with it, which would slow the start of every other format.
                from kbner.corpus.label_studio_writer import LabelStudioWriter

                tasks = stream(out)
                # Nothing can be put beside a pipe or a device.
                beside = out.with_suffix(CONFIGURATION_SUFFIX) if out and (out.is_file() or not out.exists()) else None
                configuration = stream(beside) if beside else lambda text: log.warning("%s", text.rstrip())
                log.info(
                    "Label Studio's Labeling Interface needs the configuration %s.",
                    f"in {beside}" if beside else "below",
                )
                writer = LabelStudioWriter(
                    tasks, configuration, gold=gold, labels=labels, relation_types=relation_types
                )
            case _:
                writer = JsonlWriter(stream(out))
        yield writer.write
        writer.finish()


def _print(text: str) -> None:
    # Output is UTF-8 whatever the terminal's locale, and a reader of the pipe gets each document as it is ready.
    sys.stdout.buffer.write(text.encode())
    sys.stdout.buffer.flush()
