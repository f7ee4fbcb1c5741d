"""Writing Prodigy tasks."""

from collections.abc import Callable
from typing import Any

from kbner.corpus.jsonl import json_line
from kbner.corpus.prodigy import SUGGESTED
from kbner.corpus.tally import Tally, count_lost_details
from kbner.corpus.tokens import Tokens
from kbner.document import Document, Mention


class ProdigyWriter:
    """Tasks carry their own tokens, since Prodigy refuses a span that does not fit its tokenizer's."""

    def __init__(self, emit: Callable[[str], object], *, gold: bool) -> None:
        self._emit = emit
        self._gold = gold
        self._dropped = Tally()

    def write(self, document: Document) -> None:
        text = document.text
        tokens = Tokens(text, document.mentions, line_breaks=True)
        in_order = sorted(document.mentions, key=lambda mention: (mention.start, -mention.end))
        spans = {m.id: _span(m, tokens) for m in in_order if tokens.within(m.start, m.end)}
        relations = [
            {
                "head": spans[relation.head]["token_end"],
                "child": spans[relation.tail]["token_end"],
                "head_span": spans[relation.head],
                "child_span": spans[relation.tail],
                "label": relation.type,
                **({"symmetric": True} if relation.symmetric else {}),
                **_score(relation.score),
            }
            for relation in document.relations
            if relation.head in spans and relation.tail in spans
        ]
        self._dropped.add("blank mentions dropped", len(document.mentions) - len(spans))
        self._dropped.add("relations dropped", len(document.relations) - len(relations))
        count_lost_details(document, self._dropped)
        task = {
            "text": text,
            "meta": {"document_id": document.id, **({"title": document.title} if document.title else {})},
            "tokens": [
                {"text": text[start:end], "start": start, "end": end, "id": index, "ws": text[end : end + 1].isspace()}
                for index, (start, end) in enumerate(tokens.spans)
            ],
            "spans": list(spans.values()),
            "relations": relations,
            **({"skipped": document.skipped} if document.skipped else {}),
            **({"answer": "accept"} if self._gold else {SUGGESTED: True}),
        }
        self._emit(json_line(task))

    def finish(self) -> None:
        self._dropped.report("Prodigy cannot hold everything")


def _span(mention: Mention, tokens: Tokens) -> dict[str, Any]:
    covered = tokens.within(mention.start, mention.end)
    return {
        "start": tokens.spans[covered[0]][0],
        "end": tokens.spans[covered[-1]][1],
        "token_start": covered[0],
        "token_end": covered[-1],
        "label": mention.label,
        **_score(mention.score),
    }


def _score(score: float | None) -> dict[str, float]:
    return {} if score is None else {"score": score}
