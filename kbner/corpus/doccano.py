"""Reading doccano's JSONL exports, for sequence labelling with or without relations."""

from kbner.corpus import fields
from kbner.corpus.claims import Annotations, Claim
from kbner.corpus.fields import Record, field, identifier, objects
from kbner.corpus.tally import Tally
from kbner.corpus.task import Task
from kbner.document import Document

# Where its versions have kept the spans.
_SPAN_KEYS = ("entities", "label", "labels", "annotations")


def is_doccano(record: Record) -> bool:
    return any(key in record for key in _SPAN_KEYS)


def read_doccano(record: Record, default_id: str, where: str, tally: Tally) -> Task:
    text = field(record, "data" if "text" not in record and "data" in record else "text", str)
    key = next((key for key in _SPAN_KEYS if record.get(key)), None)
    annotations = Annotations(tally)
    annotations.place([_claim(item) for item in field(record, key, list)] if key else [], text, where)
    for relation in objects(record, "relations"):
        head, tail = identifier(relation, "from_id"), identifier(relation, "to_id")
        annotations.relate(fields.name(relation, "type"), head, tail, where)
    return Task(Document(identifier(record, "id", default_id), text, annotations.mentions, annotations.relations))


def _claim(item: object) -> Claim:
    if isinstance(item, list) and len(item) == 3:
        item = dict(zip(("start_offset", "end_offset", "label"), item, strict=True))
    if not isinstance(item, dict):
        raise ValueError(f"a span is [start, end, label], not {str(item)[:40]}")
    span = (
        (field(item, "start_offset", int), field(item, "end_offset", int))
        if "start_offset" in item
        else fields.span(item)
    )
    label = str(item["label"]) if type(item.get("label")) is int else fields.name(item, "label")
    return Claim(identifier(item, "id", ""), label, (span,))
