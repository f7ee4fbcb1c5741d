"""Writing Label Studio tasks, and the labelling configuration that shows them."""

from collections.abc import Callable, Iterable
from statistics import fmean
from typing import Any
from xml.sax.saxutils import quoteattr

from kbner.corpus.jsonl import json_line
from kbner.corpus.tally import Tally, count_lost_details
from kbner.document import Document, Mention, Relation


class LabelStudioWriter:
    """Writes one JSON array. Gold mentions become a task's annotation, and suggested ones its prediction."""

    def __init__(
        self,
        emit: Callable[[str], object],
        emit_configuration: Callable[[str], object],
        *,
        gold: bool,
        labels: Iterable[str] = (),
        relation_types: Iterable[str] = (),
    ) -> None:
        self._emit = emit
        self._emit_configuration = emit_configuration
        self._gold = gold
        self._labels = set(labels)
        self._relation_types = set(relation_types)
        self._dropped = Tally()
        self._started = False

    def write(self, document: Document) -> None:
        self._labels.update(mention.label for mention in document.mentions)
        self._relation_types.update(relation.type for relation in document.relations)
        count_lost_details(document, self._dropped)
        result = [*map(_region, document.mentions), *map(_arc, document.relations)]
        task: dict[str, Any] = {"data": {"text": document.text, "document_id": document.id}}
        if document.title:
            task["data"]["title"] = document.title
        if document.skipped:
            task["data"]["skipped"] = document.skipped
        if self._gold:
            task["annotations"] = [{"result": result}]
        else:
            scores = [mention.score for mention in document.mentions if mention.score is not None]
            overall = {"score": round(fmean(scores), 4)} if scores else {}
            task["predictions"] = [{"model_version": "kbner", **overall, "result": result}]
        self._emit(("," if self._started else "[\n") + json_line(task))
        self._started = True

    def finish(self) -> None:
        self._emit("]\n" if self._started else "[]\n")
        self._emit_configuration(_configuration(sorted(self._labels), sorted(self._relation_types)))
        self._dropped.report("Label Studio cannot hold everything")


def _region(mention: Mention) -> dict[str, Any]:
    value = {"start": mention.start, "end": mention.end, "text": mention.text, "labels": [mention.label]}
    region = {"id": mention.id, "from_name": "label", "to_name": "text", "type": "labels", "value": value}
    return region if mention.score is None else {**region, "score": mention.score}


def _arc(relation: Relation) -> dict[str, Any]:
    return {
        "type": "relation",
        "from_id": relation.head,
        "to_id": relation.tail,
        "direction": "bi" if relation.symmetric else "right",
        "labels": [relation.type],
    }


def _configuration(labels: list[str], relation_types: list[str]) -> str:
    lines = ["<View>", '  <Labels name="label" toName="text">']
    lines += [f"    <Label value={quoteattr(label)}/>" for label in labels]
    lines.append("  </Labels>")
    if relation_types:
        relations = (f"    <Relation value={quoteattr(name)}/>" for name in relation_types)
        lines += ["  <Relations>", *relations, "  </Relations>"]
    return "\n".join([*lines, '  <Text name="text" value="$text"/>', "</View>", ""])
