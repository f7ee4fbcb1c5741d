"""kbner's own record format: one JSON document a line."""

import json
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from kbner.corpus import fields
from kbner.corpus.fields import Record, field, identifier, objects
from kbner.corpus.offsets import require_proportion
from kbner.document import Document, Link, Mention, Relation, Section, Sentence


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


def from_record(record: Record, default_id: str, *, annotated: bool = True) -> Document:
    """Build the document that `to_record` described. A faulty record raises ValueError."""
    text = field(record, "text", str)
    mentions, relations = (objects(record, key) if annotated else [] for key in ("mentions", "relations"))
    require_proportion(([fields.span(item)] for item in mentions), text)
    return Document(
        id=identifier(record, "id", default_id),
        text=text,
        mentions=tuple(_mention(item, f"T{number}", text) for number, item in enumerate(mentions, 1)),
        relations=tuple(
            Relation(
                fields.name(item, "type"),
                identifier(item, "head"),
                identifier(item, "tail"),
                fields.score(item),
                field(item, "symmetric", bool, False),
            )
            for item in relations
        ),
        title=field(record, "title", str, ""),
        sections=tuple(
            Section(field(item, "title", str, ""), *fields.span(item)) for item in objects(record, "sections")
        ),
        sentences=_sentences(record, text),
        skipped=fields.spans(record, "skipped"),
    )


def _sentences(record: Record, text: str) -> tuple[Sentence, ...]:
    sentences: list[Sentence] = []
    for item in sorted(objects(record, "sentences"), key=fields.span):
        start, end = fields.span(item)
        if not 0 <= start < end <= len(text):
            raise ValueError(f"a sentence runs from {start} to {end} in a text of {len(text)} characters")
        if sentences and start < sentences[-1].end:
            raise ValueError(f"the sentence from {start} to {end} overlaps another")
        zones = (fields.identifier({"zone": zone}, "zone").strip() for zone in field(item, "zones", list, []))
        sentences.append(Sentence(start, end, tuple(dict.fromkeys(filter(None, zones)))))
    return tuple(sentences)


def _mention(item: Record, default_id: str, text: str) -> Mention:
    start, end = fields.span(item)
    attributes = field(item, "attributes", dict, {})
    if attributes:
        json.dumps(attributes, ensure_ascii=False).encode()  # raises for half of a surrogate pair
    return Mention(
        id=identifier(item, "id", default_id),
        label=fields.name(item, "label"),
        start=start,
        end=end,
        text=field(item, "text", str, text[start:end]),
        score=fields.score(item),
        fragments=fields.spans(item, "fragments"),
        attributes={name: value if isinstance(value, bool) else str(value) for name, value in attributes.items()},
        links=tuple(
            Link(field(link, "source", str), identifier(link, "id"), field(link, "url", str, ""))
            for link in objects(item, "links")
        ),
    )
