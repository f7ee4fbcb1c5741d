"""Bytes to be read, from a file, an upload or a download, gzipped or not."""

import codecs
import gzip
import io
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Self, cast

from kbner.corpus.ids import unzipped
from kbner.errors import KbnerError, first_line
from kbner.files import MAX_TEXT_BYTES, decode_text

# For files that are parsed whole and may hold a corpus, or a paper's pictures.
MAX_FILE_BYTES = 500_000_000


@dataclass(frozen=True, slots=True)
class Line:
    """A line of a file. `number` is as an editor counts, and `record` leaves out blank lines.

    Without its `data`, it is read from the file again.
    """

    number: int
    record: int
    offset: int
    size: int
    data: bytes | None


@dataclass(frozen=True, slots=True)
class Source:
    """`name` says where the bytes are from, and its suffix how to read them. `id` is for a document with none.

    With a `line`, only that line of a file of JSON lines is read.
    """

    name: str
    id: str
    open_raw: Callable[[], AbstractContextManager[IO[bytes]]]
    line: Line | None = None

    @classmethod
    def of_file(cls, path: Path, id: str, line: Line | None = None) -> Self:
        return cls(str(path), id, lambda: path.open("rb"), line)

    @classmethod
    def of_bytes(cls, name: str, data: bytes) -> Self:
        return cls(name, unzipped(Path(name)).stem, lambda: io.BytesIO(data))

    @property
    def suffix(self) -> str:
        return suffix_of(Path(self.name))

    @property
    def _is_gzipped(self) -> bool:
        return self.name.lower().endswith(".gz")

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        try:
            with self.open_raw() as file:
                yield cast("IO[bytes]", gzip.GzipFile(fileobj=file)) if self._is_gzipped else file
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise KbnerError(f"{self.name} is not a whole gzip file ({first_line(error)}). Fetch it again.") from None
        except OSError as error:
            raise KbnerError(
                f"{self.name} cannot be read ({error.strerror}). Check the file and its permissions."
            ) from None

    def read_bytes(self) -> bytes:
        with self.open() as file:
            data = file.read(MAX_FILE_BYTES + 1)
        if len(data) > MAX_FILE_BYTES:
            raise KbnerError(f"{self.name} is over the limit of {MAX_FILE_BYTES // 10**6} MB for one file. Split it.")
        return data

    def lines(self) -> Iterator[tuple[Line, bytes]]:
        """Yield the lines that are not blank."""
        if self.line and self.line.data is not None:
            yield self.line, self.line.data
            return
        with self.open() as file:
            if self.line:
                file.seek(self.line.offset)
                yield self.line, file.read(self.line.size)
                return
            record = offset = 0
            for number, data in enumerate(iter(lambda: file.readline(MAX_TEXT_BYTES + 1), b""), 1):
                if len(data) > MAX_TEXT_BYTES:
                    limit = f"{MAX_TEXT_BYTES // 10**6} MB"
                    raise KbnerError(f"{self.name}:{number} is over the limit of {limit} for one record. Split it.")
                if data.removeprefix(codecs.BOM_UTF8).strip():
                    record += 1
                    # There is no jumping into a gzipped file.
                    yield Line(number, record, offset, len(data), data if self._is_gzipped else None), data
                offset += len(data)

    def read_text(self) -> str:
        """Read one document."""
        with self.open() as file:
            return decode_text(file.read(MAX_TEXT_BYTES + 1), self.name)

    def read_collection(self) -> str:
        """Read the text of a file that may hold many documents."""
        return decode_text(self.read_bytes(), self.name, MAX_FILE_BYTES).removeprefix("\ufeff")


def suffix_of(file: Path) -> str:
    return unzipped(file).suffix.lower()
