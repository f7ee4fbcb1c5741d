"""The executables that a conda package installs, read from its `info/` folder with as little download as possible."""

import bz2
import io
import json
import re
import sys
import tarfile
import zipfile
import zlib
from typing import IO

from kbner.errors import first_line
from kbner.kb.http import BadReply, Client, Limits, Reply, SourceError, TooLarge, read_at_most, refuse_web_page
from kbner.kb.sources.fields import items, text, texts
from kbner.kb.sources.packages import is_command
from kbner.kb.sources.tarballs import read_members

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

TAIL_SIZE = 64 * 1024  # usually holds both the ZIP's directory and the info member

_PATHS, _FILES, _LINK = "info/paths.json", "info/files", "info/link.json"
_EXECUTABLE = re.compile(r"(?:bin|python-scripts)/([^/]+)")
_RANGED = (200, 206, 416)
_CONTENT_RANGE = re.compile(r"bytes (\d+)-(\d+)/(\d+)")
# Ranges count the bytes of the file itself, so the server must not compress it again.
_AS_IT_IS = {"Accept-Encoding": "identity"}
# bz2 reports bad data as an OSError, and zipfile an unknown method or a password as a RuntimeError.
_DAMAGE = (
    zipfile.BadZipFile,
    tarfile.TarError,
    zlib.error,
    zstd.ZstdError,
    EOFError,
    ValueError,
    OSError,
    RuntimeError,
)


class DamagedArchive(SourceError):
    """The archive arrived, but is not a conda package."""


def fetch_executables(client: Client, url: str) -> list[str]:
    if not url.endswith(".conda"):
        return client.get(url, _read_tar_bz2, headers=_AS_IT_IS)
    try:
        with zipfile.ZipFile(_RemoteFile(client, url)) as archive:
            member = next((name for name in archive.namelist() if re.fullmatch(r"info-.*\.tar\.zst", name)), None)
            if member is None:
                raise ValueError("it has no info member")
            with archive.open(member) as compressed, zstd.open(compressed) as info:
                return _executables_in(info, client.limits)
    except _DAMAGE as error:
        raise DamagedArchive(f"{url.rpartition('/')[2]}: the archive is damaged ({first_line(error)})") from error


def decompress_zstd(compressed: IO[bytes], limit: int) -> bytes:
    try:
        with zstd.open(compressed) as stream:
            return read_at_most(stream, limit)
    except zstd.ZstdError as error:
        raise BadReply(f"the reply is not Zstandard data ({first_line(error)})") from error


def _read_tar_bz2(reply: Reply) -> list[str]:
    body = io.BufferedReader(reply)
    refuse_web_page(body.peek())
    try:
        with bz2.open(body) as archive:
            executables = _executables_in(archive, reply.limits)
    except _DAMAGE as error:
        raise DamagedArchive(f"the archive is damaged ({first_line(error)})") from error
    body.read(TAIL_SIZE)  # finishing a small file keeps its connection; a large one is hung up on
    return executables


def _executables_in(archive: io.BufferedIOBase, limits: Limits) -> list[str]:
    paths: list[str] | None = None
    link = None
    is_noarch_python = False
    for name, content in read_members(archive, {_PATHS, _FILES, _LINK}.__contains__, limits):
        if content is not None and name == _LINK:
            link = json.loads(content)
        elif content is not None and (name == _PATHS or paths is None):
            paths = _listed_paths(name, content)
            is_noarch_python = any(path.startswith("site-packages/") for path in paths)
        # Nothing promises that info/ comes first, and a noarch Python package has its commands only in link.json.
        if paths is not None and (link is not None or not (is_noarch_python or name.startswith("info"))):
            break
    if paths is None:
        raise ValueError("it has no list of files")
    names = {found[1] for path in paths if (found := _EXECUTABLE.fullmatch(path))}
    for noarch in items(link, "noarch"):
        names.update(entry_point.partition("=")[0].strip() for entry_point in texts(noarch, "entry_points"))
    return sorted(filter(is_command, names))


def _listed_paths(name: str, content: bytes) -> list[str]:
    if name == _FILES:
        return content.decode(errors="replace").splitlines()
    records = items(json.loads(content), "paths")
    return [text(record, "_path") for record in records if text(record, "path_type") != "directory"]


class _RemoteFile(io.RawIOBase):
    """A file on a server, read through range requests; or whole, if the server has no ranges."""

    def __init__(self, client: Client, url: str) -> None:
        self._client, self._url = client, url
        self._position = 0
        self._tail_start, self._tail = self._fetch(f"-{TAIL_SIZE}")
        self._span_start, self._span = 0, b""

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + (0, self._position, self._tail_start + len(self._tail))[whence]
        if position < 0:
            raise OSError("seek before the start of the file")
        self._position = position
        return position

    def read(self, size: int = -1) -> bytes:
        start = self._position
        end = self._tail_start + len(self._tail) if size < 0 else start + size
        if end - start > self._client.limits.reply_size:
            raise TooLarge(self._client.limits.reply_size)
        content = self._tail[max(start - self._tail_start, 0) : max(end - self._tail_start, 0)]
        if start < self._tail_start:
            content = self._before_tail(start, min(end, self._tail_start)) + content
        self._position += len(content)
        return content

    def _before_tail(self, start: int, end: int) -> bytes:
        if not self._span_start <= start <= end <= self._span_start + len(self._span):
            # Reading ahead, further each time, gets a member's header and its content in one request.
            ahead = min(max(4 * TAIL_SIZE, 4 * len(self._span)), self._client.limits.reply_size)
            last = min(max(end, start + ahead), self._tail_start) - 1
            self._span_start, self._span = self._fetch(f"{start}-{last}")
        return self._span[start - self._span_start : end - self._span_start]

    def _fetch(self, span: str) -> tuple[int, bytes]:
        # Some servers refuse a range that is longer than the file.
        part = self._client.get(self._url, _read_part, headers=_AS_IT_IS | {"Range": f"bytes={span}"}, accept=_RANGED)
        return part or self._client.get(self._url, _read_part, headers=_AS_IT_IS) or (0, b"")


def _read_part(reply: Reply) -> tuple[int, bytes] | None:
    """Return where in the file the reply starts, and its bytes; None if the range was refused."""
    if reply.status == 416:
        return None
    body = reply.body()
    if reply.status == 200:
        refuse_web_page(body)
        return 0, body
    span = _CONTENT_RANGE.fullmatch(reply.headers.get("Content-Range", ""))
    if not span or int(span[2]) - int(span[1]) + 1 != len(body):
        raise BadReply("the reply does not hold the range that it says it does")
    return int(span[1]), body
