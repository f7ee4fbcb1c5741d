"""Keeping each paper's result beside the output until the run ends, so that an interrupted run can resume."""

import json
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from kbner import __version__
from kbner.corpus.jsonl import from_record, to_line
from kbner.document import Document
from kbner.errors import UsageError
from kbner.pipeline.model import Model
from kbner.pipeline.recipe import digest
from kbner.progress import log


@contextmanager
def journal_for(out: Path | None) -> Iterator["Journal"]:
    """Yield the journal of an output, and delete it once the block succeeds."""
    if (folder := _folder_beside(out)) is None:
        yield Journal(None)
        return
    journal = Journal(folder)
    try:
        yield journal
    except UsageError:
        if not journal.resumed:
            shutil.rmtree(folder, ignore_errors=True)
        raise
    except BaseException:
        if folder.is_dir():
            log.warning("The papers done so far are kept in %s. Run the same command to go on from there.", folder)
        raise
    shutil.rmtree(folder, ignore_errors=True)
    if journal.reused:
        log.info("%s documents were taken from an interrupted run.", f"{journal.reused:,}")


def _folder_beside(out: Path | None) -> Path | None:
    """Name a hidden folder, which is never read as input. A pipe has none, nor has a folder in a read-only one."""
    if out is None or out == Path("-"):
        return None
    real = out.resolve()
    if out.exists() and not ((out.is_file() or out.is_dir()) and os.access(real.parent, os.W_OK)):
        return None
    return real.parent / f".{real.name}.unfinished"


class Journal:
    def __init__(self, folder: Path | None) -> None:
        self._folder = folder
        self.resumed = bool(folder and folder.is_dir())
        self.reused = 0

    def extractor(
        self, model: Model, model_folder: Path, threshold: float, *, keep_mentions: bool = False
    ) -> Callable[[Document], Document]:
        """Return a function that extracts, or reuses what the same model and settings found in the same document."""

        def extract(document: Document) -> Document:
            return model.link(model.relate(document)) if keep_mentions else model.extract(document, threshold=threshold)

        weights = [(file.name, file.stat().st_mtime_ns) for file in sorted(model_folder.rglob("*.safetensors"))]
        knowledge = model.snapshot and model.snapshot.fingerprint
        devices = [str(tagger.encoder.device) for tagger in model.taggers]
        folder = self._folder
        run = digest(__version__, weights, model.card, knowledge, model.link_kinds, threshold, keep_mentions, devices)
        if folder is None:
            return extract

        def remembered(document: Document) -> Document:
            file = folder / f"{digest(run, to_line(document))}.json"
            # A file that a kill cut short is no JSON, and its paper is simply done again.
            with suppress(FileNotFoundError, ValueError):
                result = from_record(json.loads(file.read_bytes()), document.id)
                self.reused += 1
                return result
            result = extract(document)
            folder.mkdir(exist_ok=True)
            file.write_bytes(to_line(result).encode())
            return result

        return remembered
