"""Results on disk, a file of JSON lines for each batch, so that a run that is repeated does only what is missing."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from kbner.corpus.shard_index import (
    FORMAT_VERSION,
    SHARDS_MANIFEST,
    Index,
    Position,
    Share,
    Unfinished,
    finished_indexes,
)
from kbner.errors import KbnerError, UsageError, first_line
from kbner.files import check_format_version, replacing, write_json
from kbner.keys import digest
from kbner.pipeline.extraction.batch_work import Found
from kbner.progress import log

_SUPERSEDED = ".superseded"


class Shards:
    """A shard is named for its batch and for `run`. One that lacks a skipped document says so in its name."""

    def __init__(self, folder: Path, run: str) -> None:
        self.folder, self._run = folder, run
        self.reused = 0

    def is_whole(self, key: str) -> bool:
        file = self._file(key, whole=True)
        with suppress(FileNotFoundError):
            (self.folder / _SUPERSEDED / file.name).rename(file)
        return file.is_file()

    def read(self, key: str, *, whole: bool) -> list[Found]:
        file = self._file(key, whole=whole)
        if not whole and not file.exists():
            return []
        try:
            with file.open(encoding="utf-8", newline="\n") as lines:
                found = [Found.of_line(file, line) for line in lines]
            if not found or not found[-1].line.endswith("\n"):
                raise ValueError("it is cut short")
        except (ValueError, LookupError, TypeError) as error:
            file.unlink()
            raise KbnerError(
                f"{file} was damaged ({first_line(error)}), and is now deleted. Run the command again."
            ) from None
        self.reused += len(found)
        return found

    def write(self, key: str, found: Sequence[Found], *, whole: bool) -> None:
        if found:
            with replacing(self._file(key, whole=whole)) as scratch, scratch.open("wb") as file:
                file.writelines(each.line.encode() for each in found)
                file.flush()
                # Without this, a node that loses power can leave the name and not the content.
                os.fsync(file.fileno())
        self._file(key, whole=not whole).unlink(missing_ok=True)

    def note(self, position: Position, key: str, *, whole: bool) -> None:
        """Hear of each shard of this run, written or reused."""

    def _file(self, key: str, *, whole: bool) -> Path:
        return self.folder / f"{digest(self._run, key)}{'' if whole else '.with-gaps'}.jsonl"


class ShardFolder(Shards):
    """Shards that are the output. Several tasks may write one folder at once, and need no lock to do so."""

    def __init__(self, folder: Path, run: str, share: Share) -> None:
        super().__init__(folder, run)
        self._share = share
        self._names: list[tuple[Position, str]] = []
        self._claim()
        share.index_in(folder).unlink(missing_ok=True)
        for index in folder.glob("*.index"):
            if not index.name.endswith(f"-of-{share.tasks}.index"):
                index.unlink(missing_ok=True)

    def note(self, position: Position, key: str, *, whole: bool) -> None:
        self._names.append((position, self._file(key, whole=whole).name))

    def finish(self, inputs: str, skipped: int) -> bool:
        """Record that this task is done, and say whether all are."""
        Index(self._share, inputs, skipped, self._names).save(self.folder)
        # Listed before the indexes are read, so that no shard of a task that has just started is among them.
        present = {file.name for file in self.folder.glob("*.jsonl")}
        try:
            indexes = finished_indexes(self.folder)
        except (Unfinished, FileNotFoundError):
            return False
        if stale := present - {name for index in indexes for _, name in index.shards}:
            aside = self.folder / _SUPERSEDED
            aside.mkdir(exist_ok=True)
            for name in stale:
                with suppress(FileNotFoundError):  # another task finished at the same moment
                    (self.folder / name).rename(aside / name)
            log.warning("%d shards of inputs that have changed or gone were moved to %s.", len(stale), aside)
        return True

    def _claim(self) -> None:
        folder, manifest = self.folder, self.folder / SHARDS_MANIFEST
        if folder.exists() and not folder.is_dir():
            raise UsageError(f"{folder} is a file, but shards are a folder. Choose another --out.")
        holds_files = folder.is_dir() and any(not file.name.startswith(".") for file in folder.iterdir())
        if not holds_files:
            write_json(manifest, {"format_version": FORMAT_VERSION, "run": self._run})
        try:
            record = json.loads(manifest.read_bytes())
            check_format_version(record, FORMAT_VERSION, manifest)
            same_run = record["run"] == self._run
        except (FileNotFoundError, ValueError, LookupError, TypeError):
            raise UsageError(f"{folder} already holds other files. Choose a new or empty folder for --out.") from None
        if not same_run:
            raise UsageError(
                f"{folder} holds the shards of another model, knowledge base or settings. Choose another --out."
            )
