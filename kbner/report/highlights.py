"""A text with nested highlights, as HTML."""

import zlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from markupsafe import Markup, escape

from kbner.document import Document, Mention
from kbner.report.roles import Roles
from kbner.report.workflow import zone_of

_HUES = {"workflow": 275, "tool": 212, "database": 175, "data": 125, "method": 315, "platform": 28, "environment": 5}
_DETAIL_HUES = {"version": 50, "parameter": 85}
_OTHER_HUES = (68, 150, 193, 232, 253, 295, 338)
# Deeper than any annotation scheme nests. It bounds the work when spans cross each other again and again.
_DEEPEST = 12


@dataclass(frozen=True, slots=True)
class _Highlight:
    start: int
    end: int
    attributes: str
    anchor: str = ""
    label: str = ""


def hue(label: str, roles: Roles) -> int:
    """Give a label the colour of its role, or else one of its own that is the same on every page."""
    of_role = _HUES.get(roles.of_label(label) or "") or _DETAIL_HUES.get(roles.of_detail(label) or "")
    return of_role or _OTHER_HUES[zlib.crc32(label.encode()) % len(_OTHER_HUES)]


def highlighted(document: Document, anchors: dict[str, str], roles: Roles) -> Markup:
    """Mark each mention. Of two that cross, the later is drawn in two pieces."""
    hues = {label: hue(label, roles) for label in {mention.label for mention in document.mentions}}
    texts = {mention.id: mention.text for mention in document.mentions}
    notes = defaultdict(list)
    for relation in document.relations:
        notes[relation.head].append(f"{relation.type} {texts[relation.tail]:.80}")
    highlights = [_Highlight(*span, 'class="skipped" title="Not mined"') for span in document.skipped]
    for mention in document.mentions:
        attributes = f'style="--hue:{hues[mention.label]}" title="{escape(_tooltip(mention, notes[mention.id]))}"'
        pieces = mention.fragments or ((mention.start, mention.end),)
        highlights += (
            _Highlight(
                start,
                end,
                attributes + (' class="linked"' if mention.links else ""),
                anchors[mention.id] if start == mention.start else "",
                mention.label if end == mention.end else "",
            )
            for start, end in pieces
        )
    return _weave(document.text, highlights)


def _tooltip(mention: Mention, notes: Sequence[str]) -> str:
    heading = mention.label if mention.score is None else f"{mention.label}, score {mention.score:.2f}"
    zone = [f"Zone: {zone_of(mention)}"] if zone_of(mention) else []
    return "\n".join([heading, *(f"{link.source}: {link.id}" for link in mention.links), *notes, *zone])


def _weave(text: str, highlights: Sequence[_Highlight]) -> Markup:
    starting = defaultdict(list)
    for highlight in sorted(highlights, key=lambda each: -each.end):
        if highlight.start < highlight.end:
            starting[highlight.start].append(highlight)
    parts: list[str] = []
    # Each open highlight with the place of its opening tag, which learns its label only when its last piece closes.
    stack: list[tuple[_Highlight, int]] = []
    waiting: list[_Highlight] = []
    done = 0
    for offset in sorted({*starting, *(highlight.end for highlight in highlights), len(text)}):
        parts.append(escape(text[done:offset]))
        done = offset
        while any(highlight.end <= offset for highlight, _ in stack):
            highlight, place = stack.pop()
            parts.append("</mark>")
            if highlight.end > offset:
                waiting.insert(0, highlight)
            elif highlight.label:
                parts[place] = f'{parts[place][:-1]} data-label="{escape(highlight.label)}">'
        waiting = [highlight for highlight in (*waiting, *starting.get(offset, ())) if highlight.end > offset]
        while waiting and len(stack) < _DEEPEST:
            highlight = waiting.pop(0)
            anchor = f' id="{highlight.anchor}"' if highlight.anchor and highlight.start == offset else ""
            stack.append((highlight, len(parts)))
            parts.append(f"<mark{anchor} {highlight.attributes}>")
    return Markup("".join(parts) + "</mark>" * len(stack))
