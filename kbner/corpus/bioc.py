"""Reading BioC, in XML or JSON: full papers from PubMed Central, and annotated corpora."""

import re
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
    layout, annotations = Layout(), Annotations(tally)
    title, previous_kind = "", None
    holders = [record]
    loose = sorted(objects(record, "annotations"), key=_offset, reverse=True)
    for passage in objects(record, "passages"):
        infons = field(passage, "infons", dict, {})
        sentences = objects(passage, "sentences")
        pieces = [passage] if passage.get("text") or not sentences else sentences
        holders += [passage, *sentences]
        kind, section = str(infons.get("type", "")).lower(), str(infons.get("section_type", "")).upper()
        text = field(pieces[0], "text", str, "")
        if not layout.length and kind in ("title", "front"):
            title = text.strip()
        else:
            _begin_section(layout, text, kind, section or kind.upper(), previous_kind)
        previous_kind = section or kind.upper()

        # An annotation may be kept on the document, the passage or the sentence, whichever of them has the text.
        others = sentences if pieces[0] is passage else [passage]
        if stray := [item for holder in others for item in objects(holder, "annotations")]:
            loose = sorted(loose + stray, key=_offset, reverse=True)
        for piece in pieces:
            text, offset = field(piece, "text", str, ""), field(piece, "offset", int, 0)
            items = list(objects(piece, "annotations"))
            while loose and _offset(loose[-1]) < offset + len(text):
                items.append(loose.pop())
            annotations.place(list(_claims(items, offset, where, tally)), text, where, layout.length)
            if text:
                layout.verbatim(text)
    tally.add("mentions left out, as they lie outside every passage", len(loose), where=where)
    for holder in holders:
        for relation in objects(holder, "relations"):
            _relate(relation, annotations, where)
    paper = layout.paper(identifier(record, "id", default_id))
    document = replace(paper.document, title=title, mentions=annotations.mentions, relations=annotations.relations)
    return replace(paper, document=document)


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
        for tail in nodes[1:] or [None]:
            annotations.relate(type, nodes[0] if nodes else None, tail, where)
