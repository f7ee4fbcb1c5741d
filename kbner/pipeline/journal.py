"""Keeping each paper's result beside the output until the run ends, so that an interrupted run can resume."""

import json
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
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
    """Yield the journal of an output, and delete it once the block succeeds. A pipe has nothing to resume."""
    if out is None or out == Path("-") or (out.exists() and not (out.is_file() or out.is_dir())):
        yield Journal(None)
        return
    # Hidden, so that it is never read as input.
    folder = out.resolve().with_name(f".{out.resolve().name}.unfinished")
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


class Journal:
    def __init__(self, folder: Path | None) -> None:
        self._folder = folder
        self.resumed = bool(folder and folder.is_dir())
        self.reused = 0

    def extractor(self, model: Model, model_folder: Path, threshold: float) -> Callable[[Document], Document]:
        """Return a function that extracts, or reuses what the same model and settings found in the same document."""
        extract = partial(model.extract, threshold=threshold)
        weights = [(file.name, file.stat().st_mtime_ns) for file in sorted(model_folder.rglob("*.safetensors"))]
        knowledge = model.snapshot and model.snapshot.fingerprint
        devices = [str(tagger.encoder.device) for tagger in model.taggers]
        folder = self._folder
        run = digest(__version__, weights, model.card, knowledge, model.link_kinds, threshold, devices)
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
