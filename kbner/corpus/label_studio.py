"""Reading Label Studio tasks, from its JSON and JSON-MIN exports."""

from collections.abc import Iterator

from kbner.corpus import fields
from kbner.corpus.claims import UNNAMED_RELATION, Annotations, Claim
from kbner.corpus.fields import Record, field, identifier, objects
from kbner.corpus.tally import Tally
from kbner.corpus.task import Status, Task


def is_label_studio(record: Record) -> bool:
    is_minimal = "annotation_id" in record or ("text" in record and any(_minimal_regions(record)))
    return is_minimal or _is_full(record)


def _is_full(record: Record) -> bool:
    return isinstance(record.get("data"), dict) and "text" not in record


def read_label_studio(record: Record, default_id: str, where: str, tally: Tally) -> Task:
    if _is_full(record):
        data, (result, status) = record["data"], _result(record, where, tally)
    else:
        data, result = record, [{"type": "labels", "value": value} for value in _minimal_regions(record)]
        # JSON-MIN does not tell a skipped task from one in which nothing was found.
        status = Status.REVIEWED if result else Status.REFUSED
    keep_scores = status is not Status.REVIEWED
    regions = [item for item in result if item.get("type") == "labels"]
    arcs = [item for item in result if item.get("type") == "relation"]
    tally.add("results left out, as neither spans nor relations", len(result) - len(regions) - len(arcs), where=where)

    text = _text(data, regions)
    annotations = Annotations(tally)
    annotations.place([claim for region in regions for claim in _claims(region, text, keep_scores)], text, where)
    for arc in arcs:
        head, tail, direction = identifier(arc, "from_id"), identifier(arc, "to_id"), arc.get("direction")
        if direction == "left":
            head, tail = tail, head
        for name in field(arc, "labels", list, []) or [UNNAMED_RELATION]:
            annotations.relate(str(name), head, tail, where, symmetric=direction == "bi")
    return Task(annotations.document(text, record, data, default_id, fields.spans(data, "skipped")), status)


def _minimal_regions(record: Record) -> Iterator[Record]:
    lists = (value for value in record.values() if isinstance(value, list))
    return (item for items in lists for item in items if isinstance(item, dict) and {"start", "labels"} <= item.keys())


def _result(task: Record, where: str, tally: Tally) -> tuple[list[Record], Status]:
    """Choose the annotation marked as ground truth, else the latest, else the last prediction."""
    annotations = objects(task, "annotations") or objects(task, "completions")
    if submitted := [item for item in annotations if not item.get("was_cancelled")]:
        tally.add("annotations passed over for a later or ground-truth one", len(submitted) - 1, where=where)
        chosen = max(submitted[::-1], key=lambda item: (bool(item.get("ground_truth")), str(item.get("updated_at"))))
        return objects(chosen, "result"), Status.REVIEWED
    if annotations or task.get("cancelled_annotations"):
        return [], Status.REFUSED
    # An export may list its predictions by number alone.
    predictions = [item for item in field(task, "predictions", list, []) if isinstance(item, dict)]
    return objects(predictions[-1], "result") if predictions else [], Status.SUGGESTED


def _text(data: Record, regions: list[Record]) -> str:
    """Find the labelled field: the export names the widget that showed it, which need not share its name."""
    widgets = (field(region, "to_name", str, "") for region in regions)
    strings = [key for key, value in data.items() if isinstance(value, str)]
    key = next((key for key in (*widgets, "text") if key in strings), None)
    return field(data, key or max(strings, key=lambda key: len(data[key]), default="text"), str)


def _claims(region: Record, text: str, keep_scores: bool) -> Iterator[Claim]:
    value = field(region, "value", dict)
    quote = field(value, "text", str, "")
    if "\\n" in quote and quote not in text:
        quote = quote.replace("\\n", "\n")  # Label Studio spells out the line breaks in a span
    score = fields.score(region) if keep_scores else None
    for label in field(value, "labels", list, []):
        yield Claim(identifier(region, "id", ""), str(label), (fields.span(value),), quote or None, score)
