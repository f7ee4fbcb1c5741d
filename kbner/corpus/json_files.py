"""Reading JSON and JSON lines, and telling from each record which tool wrote it."""

import codecs
import json
import re
from collections.abc import Iterator
from itertools import count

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
from kbner.files import decode_text

_VISIBLE = re.compile(r"\S")
_BIOC_COLLECTIONS = ("documents", "PubTator3")
# An empty object is two bytes in a file and about seventy in memory.
_MOST_CONTAINERS = 20_000_000

# Where a record is, its default id, and the record or why it cannot be read.
_Found = tuple[str, str, object]


class NotADocument(KbnerError):
    """A file, or a record in it, is of no kind that holds a document."""


def read_json(source: Source, tally: Tally, *, annotated: bool) -> Iterator[Task | Paper | KbnerError]:
    """Yield each record's document, or the error that says why it is not one."""
    for where, id, record in _line_records(source) if is_json_lines(source) else _file_records(source):
        if isinstance(record, KbnerError):
            yield record
            continue
        try:
            yield _read(record, id, where, tally, annotated)
        except NotADocument as error:
            yield error
        except ValueError as error:
            yield KbnerError(f"{where}: {error}. Correct the record.")


def is_json_lines(source: Source) -> bool:
    if source.line or source.suffix == ".json":
        return source.line is not None
    with source.open() as file:
        start = file.read(200).removeprefix(codecs.BOM_UTF8).lstrip()
    # Editors and some exporters indent records, or write one array, under the same suffix.
    return not re.match(rb"\[\s*[{\]]|\{[ \t]*[\r\n]", start)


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


def _line_records(source: Source) -> Iterator[_Found]:
    """A record's default id depends on its own line alone, so any line can be read without the others."""
    for line, data in source.lines():
        where, id = f"{source.name}:{line.number}", f"{source.id}-{line.record}"
        try:
            value = json.loads(decode_text(data, where).removeprefix("\ufeff").strip())
        except KbnerError as error:
            yield where, id, error
        except (ValueError, RecursionError) as error:
            advice = "Write each document as one object on one line"
            yield where, id, KbnerError(f"{where} is not JSON ({error}). {advice}.")
        else:
            for index, record in enumerate(_records(value), 1):
                yield (where, id, record) if record is value else (f"{where}, record {index}", f"{id}-{index}", record)


def _file_records(source: Source) -> Iterator[_Found]:
    numbers = count(1)
    for where, value in _whole(source.read_collection(), source.name):
        for index, record in enumerate(_records(value), 1):
            yield where if record is value else f"{where}, record {index}", f"{source.id}-{next(numbers)}", record


def _whole(text: str, name: str) -> Iterator[tuple[str, object]]:
    if text.count("{") + text.count("[") > _MOST_CONTAINERS:
        raise KbnerError(
            f"{name} is over the limit of {_MOST_CONTAINERS:,} JSON objects and lists for one file. Split it."
        )
    decoder, position, line = json.JSONDecoder(), 0, 1
    while start := _VISIBLE.search(text, position):
        line += text.count("\n", position, start.start())
        try:
            value, position = decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError) as error:
            raise KbnerError(f"{name} is not JSON ({error}). Repair the file, or export it again.") from None
        yield f"{name}:{line}", value
        line += text.count("\n", start.start(), position)
