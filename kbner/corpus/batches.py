"""Cutting inputs into batches that any process can read by itself.

The cuts depend on the inputs alone, so a batch is the same however many processes share the work. They fall by a hash
of each item and not by a count, so adding or mending a paper changes its own batch and leaves the others alone.
"""

import hashlib
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import TypeVar

from kbner.corpus.brat import annotation_file_of
from kbner.corpus.inputs import STANDARD_INPUT, Inputs, is_collection, read_file
from kbner.corpus.json_files import is_json_lines
from kbner.corpus.jsonl import to_line
from kbner.corpus.readers import JSON_SUFFIXES
from kbner.corpus.shard_index import Position, Share
from kbner.corpus.source import Line, Source, suffix_of
from kbner.document import Document
from kbner.errors import KbnerError

T = TypeVar("T")

# Batches are the largest of these that leaves enough to share out and to resume from.
_FILES_PER_BATCH = (1, 4, 16, 64)
_BYTES_PER_BATCH = (1 << 14, 1 << 16, 1 << 18, 1 << 20)
_ENOUGH_BATCHES = 64
# What the shortest record counts for, since its result takes room too.
_LEAST_RECORD_BYTES = 4_000
# No one paper is this long, unless it has pictures.
_COLLECTION_BYTES = 5_000_000


@dataclass(frozen=True, slots=True)
class Piece:
    """A file or a line of one. What cannot be read by itself, as a part of a stream cannot, is `already` read."""

    file: Path
    id: str
    line: Line | None = None
    already: Document | KbnerError | None = None

    def __str__(self) -> str:
        if isinstance(self.already, Document):
            return f"{self.file} ({self.already.id})"
        return f"{self.file}:{self.line.number}" if self.line else str(self.file)

    def read(self, sections: str | None, *, annotated: bool) -> Iterator[Document | KbnerError]:
        if self.already is not None:
            yield self.already
            return
        for result in read_file(self.file, self.id, sections, annotated=annotated, line=self.line):
            yield result if isinstance(result, KbnerError) else result.document


@dataclass(frozen=True, slots=True)
class Batch:
    """`key` changes whenever what the pieces hold may have."""

    position: Position
    key: str
    pieces: list[Piece]


_Marked = tuple[Piece, bytes]


def batches_of(inputs: Inputs, share: Share) -> Iterator[Batch]:
    """Yield one task's batches, in order. Other tasks' files are not touched, unless there are too few to go round."""
    cut_for_all = inputs.collections < share.tasks
    for number, group in enumerate(_groups(inputs)):
        dealt_by_batch = cut_for_all and is_collection(group[0].file)
        if dealt_by_batch or share.includes(number):
            for part, marked in enumerate(_batches(group, inputs)):
                if not dealt_by_batch or share.includes(number + part):
                    key = _hash(b"".join(mark for _, mark in marked)).hex()
                    yield Batch((number, part), key, [piece for piece, _ in marked])


def listing_key(inputs: Inputs) -> str:
    """Return a key for all that decides which task a document falls to."""
    key = hashlib.sha256()
    for file, id in inputs.files:
        key.update(repr((id, _details(file) if is_collection(file) else None)).encode())
    return key.hexdigest()[:20]


def _groups(inputs: Inputs) -> Iterator[list[Piece]]:
    """Group files by their names alone. A collection is a group by itself."""
    size = _batch_size(_FILES_PER_BATCH, len(inputs.files))
    pieces = (Piece(file, id) for file, id in inputs.files)
    for collections, run in groupby(pieces, lambda piece: is_collection(piece.file)):
        yield from _cut(((piece, _hash(piece.id.encode()), 1) for piece in run), 1 if collections else size)


def _batches(group: list[Piece], inputs: Inputs) -> Iterator[list[_Marked]]:
    papers: list[_Marked] = []
    for piece in group:
        file, details = piece.file, _details(piece.file)
        is_stream = file == STANDARD_INPUT or (details and not stat.S_ISREG(details[0]))
        size = details[1] if details else 0
        if is_stream or is_collection(file) or (size > _COLLECTION_BYTES and suffix_of(file) != ".pdf"):
            if papers:
                yield papers
                papers = []
            records = _records(piece, inputs, by_line=not is_stream)
            weighed = (((record, mark), mark, max(length, _LEAST_RECORD_BYTES)) for record, mark, length in records)
            yield from _cut(weighed, _batch_size(_BYTES_PER_BATCH, size))
        else:
            annotations = _details(annotation_file_of(file)) if inputs.annotated else None
            papers.append((piece, _hash(repr((str(file.absolute()), piece.id, details, annotations)).encode())))
    if papers:
        yield papers


def _records(whole: Piece, inputs: Inputs, *, by_line: bool) -> Iterator[tuple[Piece, bytes, int]]:
    """Yield each record of a collection with its mark and length, leaving it unparsed where that can be done."""
    file, id = whole.file, whole.id
    source, line = Source.of_file(file, id), None
    try:
        # Whether an export's annotations are trusted depends on the whole file.
        if by_line and not inputs.annotated and suffix_of(file) in JSON_SUFFIXES and is_json_lines(source):
            for line, data in source.lines():
                yield Piece(file, id, line), _hash(f"{id}-{line.record} ".encode() + data), line.size
    except KbnerError as error:
        yield Piece(file, id, already=error), _hash(id.encode()), 0
        return
    if line is None:
        for number, result in enumerate(whole.read(inputs.sections, annotated=inputs.annotated)):
            text = to_line(result) if isinstance(result, Document) else ""
            yield Piece(file, id, already=result), _hash(f"{id}-{number} {text}".encode()), len(text)


def _cut(items: Iterable[tuple[T, bytes, int]], size: int) -> Iterator[list[T]]:
    """Cut items, each with its hash and weight, into runs that weigh about `size`, and stop at twice that."""
    run: list[T] = []
    total = 0
    for item, mark, weight in items:
        run.append(item)
        total += weight
        if int.from_bytes(mark) % size < weight or total >= 2 * size:
            yield run
            run, total = [], 0
    if run:
        yield run


def _batch_size(choices: tuple[int, ...], total: int) -> int:
    return max((size for size in choices if size * _ENOUGH_BATCHES <= total), default=choices[0])


def _details(file: Path) -> tuple[int, int, int] | None:
    with suppress(OSError):
        details = file.stat()
        return stat.S_IFMT(details.st_mode), details.st_size, details.st_mtime_ns
    return None


def _hash(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()[:12]
