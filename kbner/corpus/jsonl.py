"""kbner's own record format: one JSON document a line."""

import json
from collections.abc import Callable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any, TypeVar

from kbner.document import Document, Link, Mention, Relation, Section, Sentence
from kbner.errors import KbnerError
from kbner.files import MAX_TEXT_BYTES, decode_text

T = TypeVar("T")

_TYPE_NAMES = {
    str: "a string",
    int: "a whole number",
    float: "a number",
    list: "a list",
    dict: "an object",
    bool: "true or false",
}
# Where other tools keep their annotations. Reading such a record as unannotated would train a model to find nothing.
_FOREIGN_KEYS = ("spans", "entities", "label", "labels", "annotations", "ner_tags")


class JsonlWriter:
    def __init__(self, emit: Callable[[str], object]) -> None:
        self._emit = emit

    def write(self, document: Document) -> None:
        self._emit(to_line(document))

    def finish(self) -> None:
        """Do nothing: each line is complete in itself."""


def to_record(document: Document) -> dict[str, Any]:
    record: dict[str, Any] = {"id": document.id}
    if document.title:
        record["title"] = document.title
    record["text"] = document.text
    record["mentions"] = [_mention_record(mention) for mention in document.mentions]
    record["relations"] = [
        {key: value for key, value in asdict(relation).items() if value is not None and value is not False}
        for relation in document.relations
    ]
    if document.sections:
        record["sections"] = [asdict(section) for section in document.sections]
    if document.sentences:
        record["sentences"] = [asdict(sentence) for sentence in document.sentences]
    if document.skipped:
        record["skipped"] = [list(span) for span in document.skipped]
    return record


def to_line(document: Document) -> str:
    return json_line(to_record(document))


def json_line(value: object) -> str:
    line = json.dumps(value, ensure_ascii=False)
    # JSON lets these stand bare, but many readers of lines, str.splitlines among them, break on them.
    return line.replace("\x85", "\\u0085").replace("\u2028", "\\u2028").replace("\u2029", "\\u2029") + "\n"


def read_jsonl(path: Path, *, annotated: bool = True) -> Iterator[Document | KbnerError]:
    """Yield each line's document, or the error that says why the line is not one."""
    with path.open("rb") as file:
        for number, data in enumerate(iter(lambda: file.readline(MAX_TEXT_BYTES + 1), b""), 1):
            where = f"{path}:{number}"
            try:
                if line := decode_text(data, where).removeprefix("\ufeff").strip():
                    yield _parse(line, where, f"{path.stem}-{number}", annotated)
            except KbnerError as error:
                yield error
                while data and not data.endswith(b"\n"):
                    data = file.readline(MAX_TEXT_BYTES)


def _parse(line: str, where: str, default_id: str, annotated: bool) -> Document:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError) as error:
        raise KbnerError(f"{where} is not JSON ({error}). Write each document as one object on one line.") from None
    try:
        return _document(record, default_id, annotated)
    except ValueError as error:
        raise KbnerError(f"{where}: {error}. Correct the record.") from None


def _document(record: object, default_id: str, annotated: bool) -> Document:
    if not isinstance(record, dict):
        raise ValueError('a document is an object with a "text"')
    text = _field(record, "text", str)
    if annotated and "mentions" not in record and (foreign := [key for key in _FOREIGN_KEYS if record.get(key)]):
        raise ValueError(f'annotations belong under "mentions", not "{foreign[0]}"')
    mentions, relations = (_objects(record, key) if annotated else [] for key in ("mentions", "relations"))
    return Document(
        id=_identifier(record, "id", default_id),
        text=text,
        mentions=tuple(_mention(item, f"T{number}", text) for number, item in enumerate(mentions, 1)),
        relations=tuple(
            Relation(
                _field(item, "type", str),
                _identifier(item, "head"),
                _identifier(item, "tail"),
                _score(item),
                _field(item, "symmetric", bool, False),
            )
            for item in relations
        ),
        title=_field(record, "title", str, ""),
        sections=tuple(Section(_field(item, "title", str, ""), *_span(item)) for item in _objects(record, "sections")),
        sentences=tuple(
            Sentence(*_span(item), tuple(map(str, _field(item, "zones", list, []))))
            for item in _objects(record, "sentences")
        ),
    )


def _mention(item: dict[str, Any], default_id: str, text: str) -> Mention:
    start, end = _span(item)
    fragments = _field(item, "fragments", list, [])
    if not all(isinstance(pair, list) and list(map(type, pair)) == [int, int] for pair in fragments):
        raise ValueError('"fragments" is a list of [start, end] pairs')
    if not (label := _field(item, "label", str).strip()):
        raise ValueError('a "label" is empty')
    attributes = _field(item, "attributes", dict, {})
    return Mention(
        id=_identifier(item, "id", default_id),
        label=label,
        start=start,
        end=end,
        text=_field(item, "text", str, text[start:end]),
        score=_score(item),
        fragments=tuple((first, last) for first, last in fragments),
        attributes={name: value if isinstance(value, bool) else str(value) for name, value in attributes.items()},
        links=tuple(
            Link(_field(link, "source", str), _identifier(link, "id"), _field(link, "url", str, ""))
            for link in _objects(item, "links")
        ),
    )


def _mention_record(mention: Mention) -> dict[str, Any]:
    record: dict[str, Any] = {key: getattr(mention, key) for key in ("id", "label", "start", "end", "text")}
    if mention.score is not None:
        record["score"] = mention.score
    if mention.fragments:
        record["fragments"] = [list(fragment) for fragment in mention.fragments]
    if mention.attributes:
        record["attributes"] = dict(mention.attributes)
    record["links"] = [asdict(link) for link in mention.links]
    return record


def _field(record: dict[str, Any], key: str, kind: type[T], default: T | None = None) -> T:
    value = record.get(key)
    if value is None:
        if default is None:
            raise ValueError(f'"{key}" is missing')
        return default
    # Data frames write whole numbers as 3.0, and JavaScript writes 1.0 as 1.
    if kind is int and type(value) is float and value.is_integer():
        value = int(value)
    elif kind is float and value in (0, 1):
        value = float(value)
    if not isinstance(value, kind) or isinstance(value, bool) != (kind is bool):
        raise ValueError(f'"{key}" must be {_TYPE_NAMES[kind]}, not {json.dumps(value)[:40]}')
    if isinstance(value, str):
        value.encode()  # raises for half of a surrogate pair, which JSON can spell but no text can hold
    return value


def _identifier(record: dict[str, Any], key: str, default: str | None = None) -> str:
    return str(record[key]) if type(record.get(key)) is int else _field(record, key, str, default) or default or ""


def _score(item: dict[str, Any]) -> float | None:
    return None if item.get("score") is None else _field(item, "score", float)


def _span(item: dict[str, Any]) -> tuple[int, int]:
    return _field(item, "start", int), _field(item, "end", int)


def _objects(record: dict[str, Any], key: str) -> list[dict[str, Any]]:
    items = _field(record, key, list, [])
    if not all(isinstance(item, dict) for item in items):
        raise ValueError(f'"{key}" must be a list of objects')
    return items
