"""Keeping shards beside the output until the run ends, so that an interrupted run can resume."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from kbner.errors import UsageError
from kbner.keys import digest
from kbner.pipeline.extraction.shards import Shards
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
        self.folder = folder
        self.resumed = bool(folder and folder.is_dir())

    def shards(self, job: str, devices: list[str]) -> Shards | None:
        return Shards(self.folder, digest(job, devices)) if self.folder else None
