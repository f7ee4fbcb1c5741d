"""Document ids for files, and file names for ids."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from kbner.errors import KbnerError
from kbner.listing import scratch_database

_UNSAFE_IN_FILE_NAME = re.compile(r'[\x00-\x1f/\\:*?"<>|%]|^\.')
_MAX_STEM_BYTES = 240


def unzipped(file: Path) -> Path:
    """Return the name that a file has once gzip is taken off."""
    return file.with_suffix("") if file.suffix.lower() == ".gz" else file


class FileIds:
    """Files in order, each with its stem or, where files share one, as much of its path as tells them apart."""

    def __init__(self, files: Iterable[tuple[Path, Path]]) -> None:
        """Take each file with its real path: one reached twice, by itself and through its folder, is listed once."""
        self._db = scratch_database("CREATE TABLE files (path, real UNIQUE, stem, folder)")
        rows = (_row(file, real) for file, real in files)
        self._count = self._db.executemany("INSERT OR IGNORE INTO files VALUES (?, ?, ?, ?)", rows).rowcount
        self._db.executescript(
            """CREATE TABLE namesakes (stem PRIMARY KEY, first, last, keep_suffix);
            INSERT INTO namesakes SELECT stem, min(folder), max(folder), count(DISTINCT folder) < count(*)
            FROM files GROUP BY stem HAVING count(*) > 1"""
        )

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[tuple[Path, str]]:
        query = "SELECT path, stem, first, last, keep_suffix FROM files LEFT JOIN namesakes USING (stem)"
        for path, stem, first, last, keep_suffix in self._db.execute(f"{query} ORDER BY files.rowid"):
            file, id = Path(os.fsdecode(path)), os.fsdecode(stem)
            if first is not None:
                # What the first and the last in sorted order have in common, all have.
                folders = Path(os.path.relpath(file.parent, os.fsdecode(os.path.commonpath([first, last])))).parts
                id = "_".join([*folders, file.name if keep_suffix else id])
            # A file's name need not be valid Unicode, but an id must be.
            yield file, id.encode(errors="replace").decode()


def _row(file: Path, real: Path) -> list[bytes]:
    folder = os.path.abspath(file.parent) + os.sep  # noqa: PTH100
    return [os.fsencode(text) for text in (str(file), str(real), unzipped(file).stem, folder)]


def file_ids(files: Iterable[Path]) -> dict[Path, str]:
    return dict(FileIds((file, file) for file in files))


def new_file_for(id: str, folder: Path, suffix: str) -> Path:
    """Return the file for a document. Characters that some file systems refuse are written as in a URL."""
    stem = _UNSAFE_IN_FILE_NAME.sub(lambda match: f"%{ord(match[0]):02X}", id)
    if len(stem.encode()) > _MAX_STEM_BYTES:
        raise KbnerError(f"The id {id[:40]}... is too long for a file name. Shorten it, or write JSONL.")
    file = folder / f"{stem}{suffix}"
    if file.exists():
        raise KbnerError(f"Two documents would both be written to {file.name}. Rename one.")
    return file
