"""Results as CSV: one row a mention."""

import csv
from collections import defaultdict
from typing import TextIO

from kbner.report.places import LONGEST_TITLE, Places
from kbner.report.roles import DETAIL_ROLES, Roles
from kbner.report.workflow import WorkflowCard, one_line, zone_of
from kbner.spreadsheet import as_text_row

_DETAILS = (*DETAIL_ROLES, "input", "output")
COLUMNS = (
    *("document", "mention", "label", "role", "text", "start", "end", "score", "name", "links", "urls"),
    *_DETAILS,
    *("relations", "section", "zone", "sentence", "sentence_start", "title"),
)


class CsvWriter:
    def __init__(self, file: TextIO, roles: Roles) -> None:
        self._roles = roles
        self._table = csv.writer(file)
        self._table.writerow(COLUMNS)

    def write(self, card: WorkflowCard, places: Places) -> None:
        document = card.document
        names = {mention.id: thing.name for thing in card.things for mention in thing.mentions}
        roles = {label: self._roles.of_label(label) for label in {mention.label for mention in document.mentions}}
        title = document.title[:LONGEST_TITLE]
        arcs = defaultdict(list)
        for relation in document.relations:
            arcs[relation.head].append(f"{relation.type} {relation.tail}")
        for mention in document.mentions:
            details = card.details.get(mention.id, {})
            start, end = places.sentence_span(mention.start, mention.end)
            row = (
                *(document.id, mention.id, mention.label, roles[mention.label], mention.text),
                *(mention.start, mention.end, mention.score, names.get(mention.id)),
                " | ".join(f"{link.source}:{link.id}" for link in mention.links),
                " | ".join(link.url for link in mention.links if link.url),
                *(" | ".join(one_line(detail.text) for detail in details.get(role, ())) for role in _DETAILS),
                " | ".join(arcs[mention.id]),
                *(places.section(mention.start), zone_of(mention), document.text[start:end], start, title),
            )
            self._table.writerow(as_text_row(row))

    def finish(self) -> None:
        """Do nothing: each row is complete in itself."""
