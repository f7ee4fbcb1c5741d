"""Reading BioC, in XML or JSON: full papers from PubMed Central, and annotated corpora."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from kbner.corpus.claims import UNNAMED_RELATION, Annotations, Claim
from kbner.corpus.fields import Record, field, identifier, objects
from kbner.corpus.headings import Role
from kbner.corpus.layout import Layout
from kbner.corpus.markup import Element, tag_of
from kbner.corpus.outline import Paper
from kbner.corpus.tally import Tally

UNNAMED_LABEL = "Entity"

_HEADING = re.compile(r"title_(\d)")
_DECLARED = {"ABSTRACT": ("Abstract", Role.ABSTRACT), "REF": ("References", Role.REFERENCES)}
# These may stand in the middle of a section, which goes on after them.
_FLOATS = ("FIG", "TABLE")
_LISTS = ("document", "passage", "sentence", "annotation", "location", "relation", "node")


def bioc_record(element: Element) -> Record:
    """Return an element of BioC XML as BioC JSON would have it."""
    record: Record = {"infons": {}, **element.attrib}
    for child in element:
        tag = tag_of(child)
        if tag == "infon":
            record["infons"][child.get("key")] = child.text or ""
        elif tag in _LISTS:
            record.setdefault(f"{tag}s", []).append(bioc_record(child))
        else:
            record[tag] = child.text or ""
    for key in record.keys() & {"offset", "length"}:
        record[key] = int(record[key]) if re.fullmatch(r"\s*-?\d{1,12}\s*", record[key]) else record[key]
    return record


def read_bioc_document(record: Record, default_id: str, where: str, tally: Tally) -> Paper:
    """Lay out each passage on its own line, and move the annotations with it. A faulty record raises ValueError."""
    layout, title, previous = Layout(), "", None
    pieces: list[tuple[Record, int]] = []
    holders = [record]
    for passage in objects(record, "passages"):
        infons, sentences = field(passage, "infons", dict, {}), objects(passage, "sentences")
        holders += [passage, *sentences]
        own = [piece for piece in ([passage] if passage.get("text") else sentences) if field(piece, "text", str, "")]
        kind = str(infons.get("type", "")).lower()
        section = str(infons.get("section_type") or kind).upper()
        heading = own[0]["text"] if own else ""
        if not layout.length and kind in ("title", "front"):
            title = heading.strip()
        else:
            _begin_section(layout, heading, kind, section, previous)
        previous = section
        for piece in own:
            pieces.append((piece, layout.length))
            layout.verbatim(piece["text"])
    annotations = _annotations(holders, pieces, where, tally)
    paper = layout.paper(identifier(record, "id", default_id))
    document = replace(paper.document, title=title, mentions=annotations.mentions, relations=annotations.relations)
    return replace(paper, document=document)


def _annotations(holders: list[Record], pieces: list[tuple[Record, int]], where: str, tally: Tally) -> Annotations:
    """`pieces` are the passages or sentences that have text, each with its place in the document."""
    origins = [field(piece, "offset", int, 0) for piece, _ in pieces]
    index_of = {id(piece): index for index, (piece, _) in enumerate(pieces)}
    items: dict[int, list[Record]] = defaultdict(list)
    for holder in holders:
        for item in objects(holder, "annotations"):
            # One that is kept on the document, and not with its text, belongs where its offset falls.
            items[index_of.get(id(holder), bisect_right(origins, _offset(item)) - 1)].append(item)
    tally.add("mentions left out, as they lie outside every passage", len(items[-1]), where=where)
    annotations = Annotations(tally)
    for index, (piece, start) in enumerate(pieces):
        annotations.place(
            list(_claims(sorted(items[index], key=_offset), origins[index], where, tally)), piece["text"], where, start
        )
    for holder in holders:
        for relation in objects(holder, "relations"):
            _relate(relation, annotations, where)
    return annotations


def _begin_section(layout: Layout, text: str, kind: str, section: str, previous: str | None) -> None:
    heading = _HEADING.fullmatch(kind)
    if section in _DECLARED:
        if section != previous:
            layout.section(_DECLARED[section][0], 1, _DECLARED[section][1])
    elif heading or kind == "title":
        layout.section(text, int(heading[1]) if heading else 1, Role.METHODS if section == "METHODS" else None)
    elif section == "METHODS" and previous not in (section, *_FLOATS):
        layout.section("Methods", 1, Role.METHODS)
    elif previous in _DECLARED:
        layout.section()


def _offset(annotation: Record) -> int:
    return min((field(place, "offset", int) for place in objects(annotation, "locations")), default=0)


def _claims(items: list[Record], origin: int, where: str, tally: Tally) -> Iterator[Claim]:
    for item in items:
        infons = field(item, "infons", dict, {})
        places = [
            (field(place, "offset", int) - origin, field(place, "length", int)) for place in objects(item, "locations")
        ]
        if not places:
            tally.add("annotations left out, as they have no location", where=where)
            continue
        concept = next((infons[key] for key in ("identifier", "Identifier", "MESH") if infons.get(key)), "-")
        yield Claim(
            identifier(item, "id", ""),
            str(infons.get("type") or UNNAMED_LABEL),
            tuple((start, start + length) for start, length in places),
            # Corpora quote a discontinuous mention in too many ways for the quote to be checked.
            (field(item, "text", str, "") or None) if len(places) == 1 else None,
            attributes={} if concept in ("-", "-1") else {"identifier": str(concept)},
        )


def _relate(relation: Record, annotations: Annotations, where: str) -> None:
    infons = field(relation, "infons", dict, {})
    type = str(infons.get("type") or infons.get("relation") or infons.get("relation type") or UNNAMED_RELATION)
    nodes = [identifier(node, "refid") for node in objects(relation, "nodes")]
    named = (infons.get(key) for key in ("entity1", "entity2", "role1", "role2", "Chemical", "Disease"))
    concepts = [str(item.get("identifier") if isinstance(item, dict) else item) for item in named if item]
    if len(concepts) == 2 and len(nodes) != 2:
        annotations.relate_concepts(type, concepts[0], concepts[1], where)
    else:
        # The first node is the head of each of the others. With fewer than two, the relation is counted as left out.
        head, *tails = nodes if len(nodes) > 1 else (None, None)
        for tail in tails:
            annotations.relate(type, head, tail, where)
