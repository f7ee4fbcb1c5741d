"""Reading text, and writing results so that nothing is overwritten and nothing is left half-written."""

import io
import json
import os
import shutil
import sys
import tomllib
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from kbner.errors import KbnerError, UsageError, first_line
from kbner.listing import walk

# A 1,000-page book is about 3 MB.
MAX_TEXT_BYTES = 50_000_000


def decode_text(data: bytes, where: str, limit: int = MAX_TEXT_BYTES) -> str:
    """Decode UTF-8, keeping line ends and any byte-order mark so that offsets refer to the file as it is."""
    if len(data) > limit:
        raise KbnerError(f"{where} is over the limit of {limit // 10**6} MB for one document. Split it.")
    try:
        text = data.decode("utf-8")
    except UnicodeDecodeError as error:
        raise KbnerError(f"{where} is not UTF-8 text (byte {error.start}). Save it as UTF-8.") from None
    if "\0" in text:
        raise KbnerError(f"{where} holds NUL bytes, so it is binary or UTF-16. Save it as UTF-8 text.")
    return text


def read_text(path: Path) -> str:
    with path.open("rb") as file:
        return decode_text(file.read(MAX_TEXT_BYTES + 1), str(path))


def read_toml(path: Path, advice: str = "Correct it.") -> dict[str, Any]:
    require_path(path)
    try:
        return tomllib.loads(read_text(path).removeprefix("\ufeff"))
    except (ValueError, RecursionError) as error:
        raise KbnerError(f"{path} is not TOML ({first_line(error)}). {advice}") from None


def numbered_lines(text: str) -> Iterator[tuple[int, str]]:
    """Yield each line with its number, as an editor counts them, without its end or a byte-order mark."""
    for number, line in enumerate(io.StringIO(text.removeprefix("\ufeff"), newline=None), 1):
        yield number, line.removesuffix("\n")


def require_path(path: Path) -> None:
    if not path.exists():
        raise UsageError(f"{path} does not exist. Check the path.")


def files_under(folder: Path) -> list[Path]:
    """List every file below a folder, in order, following links and passing over hidden files and archive litter."""
    return [file for file, _ in walk(folder)]


def cache_folder(name: str) -> Path:
    import pooch  # it brings requests, which most commands should not wait for

    return Path(os.environ.get("KBNER_CACHE") or pooch.os_cache("kbner")) / name


def require_empty_folder(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"{folder} is a file, but the output is a folder. Choose another --out.")
    if folder.is_dir() and any(folder.iterdir()):
        raise UsageError(f"{folder} already holds other files. Choose a new or empty folder for --out.")


@contextmanager
def new_folder(folder: Path) -> Iterator[Path]:
    """Yield a scratch folder whose files become `folder`'s only if the block succeeds."""
    require_empty_folder(folder)
    folder.parent.mkdir(parents=True, exist_ok=True)
    # A folder that exists may be a mount point or someone's working directory, so it is filled, not replaced.
    exists = folder.exists()
    scratch = _scratch_beside(folder / "files" if exists else folder)
    scratch.mkdir()
    try:
        yield scratch
        if exists:
            move_contents(scratch, folder)
        else:
            scratch.rename(folder)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def move_contents(source: Path, target: Path) -> None:
    for item in sorted(source.iterdir()):
        item.rename(target / item.name)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = _scratch_beside(path)
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def new_text_file(path: Path) -> Iterator[TextIO]:
    if path.is_dir():
        raise UsageError(f"{path} is a folder, but the output is one file. Give --out a file name.")
    if path.is_file() and path.stat().st_size:
        raise UsageError(f"{path} already exists. Choose another --out, or delete it first.")
    if path.exists() and not path.is_file():
        # A pipe or a device, such as /dev/stdout, must be written to and never replaced.
        with path.open("w", encoding="utf-8", newline="") as file:
            yield file
        return
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        yield file


@contextmanager
def text_output(out: Path | None, *, for_spreadsheet: bool = False) -> Iterator[TextIO]:
    """Yield a new file, or standard output as UTF-8 whatever the locale."""
    if out is None or out == Path("-"):
        stream = io.TextIOWrapper(sys.stdout.buffer, encoding="utf-8", newline="")
        try:
            yield stream
        finally:
            stream.detach()
        return
    with new_text_file(out) as file:
        if for_spreadsheet and file.seekable():
            # Without the mark, Excel reads UTF-8 as the system's code page.
            file.write("\ufeff")
        yield file


def write_json(path: Path, value: object) -> None:
    with replacing(path) as scratch:
        scratch.write_text(json.dumps(value, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")


def check_format_version(record: Mapping[str, Any], supported: int, where: Path) -> None:
    if record["format_version"] > supported:
        raise KbnerError(f"{where} was written by a newer kbner (format {record['format_version']}). Upgrade kbner.")


def _scratch_beside(path: Path) -> Path:
    return path.with_name(f".partial-{uuid.uuid4().hex[:12]}")
