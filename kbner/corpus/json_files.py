"""Reading JSON and JSON lines, and telling from each record which tool wrote it."""

import json
import re
from collections.abc import Iterator
from typing import IO

from kbner.corpus.bioc import read_bioc_document
from kbner.corpus.doccano import is_doccano, read_doccano
from kbner.corpus.fields import Record
from kbner.corpus.jsonl import from_record
from kbner.corpus.label_studio import is_label_studio, read_label_studio
from kbner.corpus.outline import Paper
from kbner.corpus.prodigy import is_prodigy, read_prodigy
from kbner.corpus.source import Source
from kbner.corpus.tally import Tally
from kbner.corpus.task import Task
from kbner.errors import KbnerError
from kbner.files import MAX_TEXT_BYTES, decode_text

_VISIBLE = re.compile(r"\S")
_BIOC_COLLECTIONS = ("documents", "PubTator3")


class NotADocument(KbnerError):
    """A file, or a record in it, is of no kind that holds a document."""


def read_json(source: Source, tally: Tally, *, annotated: bool) -> Iterator[Task | Paper | KbnerError]:
    """Yield each record's document, or the error that says why it is not one."""
    number = 0
    for where, value in _values(source):
        if isinstance(value, KbnerError):
            yield value
            continue
        for index, record in enumerate(_records(value), 1):
            number += 1
            place = where if record is value else f"{where}, record {index}"
            try:
                yield _read(record, f"{source.id}-{number}", place, tally, annotated)
            except NotADocument as error:
                yield error
            except ValueError as error:
                yield KbnerError(f"{place}: {error}. Correct the record.")


def _read(record: object, default_id: str, where: str, tally: Tally, annotated: bool) -> Task | Paper:
    if not isinstance(record, dict) or not (record.keys() & {"text", "data", "passages", "annotation_id", "mentions"}):
        raise NotADocument(f'{where} is not a document. Write each as an object with a "text".')
    if "passages" in record:
        return read_bioc_document(record, default_id, where, tally)
    if "mentions" not in record:
        if is_label_studio(record):
            return read_label_studio(record, default_id, where, tally)
        if is_prodigy(record):
            return read_prodigy(record, default_id, where, tally)
        if is_doccano(record) and (annotated or "text" not in record):
            return read_doccano(record, default_id, where, tally)
        if annotated and record.get("ner_tags"):
            # Reading such a record as unannotated would train a model to find nothing.
            raise ValueError('annotations belong under "mentions", not "ner_tags"')
    return Task(from_record(record, default_id, annotated=annotated))


def _records(value: object) -> Iterator[object]:
    for item in value if isinstance(value, list) else [value]:
        yield from _in_bioc_collection(item) if isinstance(item, dict) else [item]


def _in_bioc_collection(record: Record) -> list[Record]:
    key = next((key for key in _BIOC_COLLECTIONS if isinstance(record.get(key), list)), None)
    return [record] if key is None or "text" in record else record[key]


def _values(source: Source) -> Iterator[tuple[str, object]]:
    if source.suffix != ".json":
        with source.open() as file:
            start = file.read(200).removeprefix(b"\xef\xbb\xbf").lstrip()
            # Editors and some exporters indent records, or write one array, under the same suffix.
            if not re.match(rb"\[\s*[{\]]|\{[ \t]*[\r\n]", start):
                file.seek(0)
                yield from _lines(file, source.name)
                return
    yield from _whole(source.read_collection(), source.name)


def _lines(file: IO[bytes], name: str) -> Iterator[tuple[str, object]]:
    for number, data in enumerate(iter(lambda: file.readline(MAX_TEXT_BYTES + 1), b""), 1):
        where = f"{name}:{number}"
        if len(data) > MAX_TEXT_BYTES:
            raise KbnerError(f"{where} is over the limit of {MAX_TEXT_BYTES // 10**6} MB for one record. Split it.")
        try:
            if line := decode_text(data, where).removeprefix("\ufeff").strip():
                yield where, json.loads(line)
        except KbnerError as error:
            yield where, error
        except (ValueError, RecursionError) as error:
            yield where, KbnerError(f"{where} is not JSON ({error}). Write each document as one object on one line.")


def _whole(text: str, name: str) -> Iterator[tuple[str, object]]:
    decoder, position, line = json.JSONDecoder(), 0, 1
    while start := _VISIBLE.search(text, position):
        line += text.count("\n", position, start.start())
        try:
            value, position = decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError) as error:
            raise KbnerError(f"{name} is not JSON ({error}). Repair the file, or export it again.") from None
        yield f"{name}:{line}", value
        line += text.count("\n", start.start(), position)
