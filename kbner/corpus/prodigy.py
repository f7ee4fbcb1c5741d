"""Reading Prodigy tasks, as `prodigy db-out` writes them."""

from kbner.corpus import fields
from kbner.corpus.claims import Annotations, Claim
from kbner.corpus.fields import Record, field, objects
from kbner.corpus.tally import Tally
from kbner.corpus.task import Status, Task

# Prodigy keeps keys that it does not know, so this marks a task as a suggestion until it has an answer.
SUGGESTED = "suggested"


def is_prodigy(record: Record) -> bool:
    return any(key in record for key in ("spans", "answer", "_input_hash"))


def read_prodigy(record: Record, default_id: str, where: str, tally: Tally) -> Task:
    text, status = field(record, "text", str), _status(record)
    # Once someone has accepted a suggestion, the model's doubt about it no longer counts.
    keep_scores = status is not Status.REVIEWED
    claims = [
        Claim(
            (fields.span(span), fields.name(span, "label")),
            fields.name(span, "label"),
            (fields.span(span),),
            field(span, "text", str, "") or None,
            fields.score(span) if keep_scores else None,
        )
        for span in objects(record, "spans")
    ]
    annotations = Annotations(tally)
    annotations.place(claims, text, where)
    labels = {claim.fragments[0]: claim.label for claim in claims}
    for relation in objects(record, "relations"):
        ends = [field(relation, key, dict, {"start": 0, "end": 0}) for key in ("head_span", "child_span")]
        head, tail = ((fields.span(end), field(end, "label", str, "") or labels.get(fields.span(end))) for end in ends)
        score = fields.score(relation) if keep_scores else None
        annotations.relate(
            fields.name(relation, "label"), head, tail, where, score, field(relation, "symmetric", bool, False)
        )
    meta = field(record, "meta", dict, {})
    return Task(annotations.document(text, record, meta, default_id, fields.spans(record, "skipped")), status)


def _status(record: Record) -> Status:
    answer = field(record, "answer", str, "").lower()
    if not answer:
        return Status.SUGGESTED if record.get(SUGGESTED) else Status.REVIEWED
    if answer != "accept":
        return Status.REFUSED
    # The binary interface asks about one span, and says nothing of the rest of the text.
    return Status.PARTIAL if record.get("_view_id") == "ner" else Status.REVIEWED
