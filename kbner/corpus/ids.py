"""Document ids for files, and file names for ids."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from kbner.errors import KbnerError

_UNSAFE_IN_FILE_NAME = re.compile(r'[\x00-\x1f/\\:*?"<>|%]|^\.')
_MAX_STEM_BYTES = 240


def unzipped(file: Path) -> Path:
    """Return the name that a file has once gzip is taken off."""
    return file.with_suffix("") if file.suffix.lower() == ".gz" else file


def file_ids(files: Sequence[Path]) -> dict[Path, str]:
    """Give each file its stem, or, where files share one, as much of its path as tells them apart."""
    namesakes = defaultdict(list)
    for file in files:
        namesakes[unzipped(file).stem].append(file)
    ids = {}
    for stem, group in namesakes.items():
        if len(group) == 1:
            ids[group[0]] = stem
            continue
        common = os.path.commonpath([os.path.abspath(file.parent) for file in group])  # noqa: PTH100
        keep_suffix = len({file.parent for file in group}) < len(group)
        for file in group:
            folders = Path(os.path.relpath(file.parent, common)).parts
            ids[file] = "_".join([*folders, file.name if keep_suffix else stem])
    # A file's name need not be valid Unicode, but an id must be.
    return {file: ids[file].encode(errors="replace").decode() for file in files}


def new_file_for(id: str, folder: Path, suffix: str) -> Path:
    """Return the file for a document. Characters that some file systems refuse are written as in a URL."""
    stem = _UNSAFE_IN_FILE_NAME.sub(lambda match: f"%{ord(match[0]):02X}", id)
    if len(stem.encode()) > _MAX_STEM_BYTES:
        raise KbnerError(f"The id {id[:40]}... is too long for a file name. Shorten it, or write JSONL.")
    file = folder / f"{stem}{suffix}"
    if file.exists():
        raise KbnerError(f"Two documents would both be written to {file.name}. Rename one.")
    return file
