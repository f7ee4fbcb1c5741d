"""Parsing XML safely, and the running text of its elements."""

from collections.abc import Callable, Iterator
from html.entities import html5
from typing import Any

from lxml import etree

from kbner.corpus.layout import Layout
from kbner.corpus.outline import Paper
from kbner.errors import KbnerError, first_line

Element = Any

# Papers nest some 30 deep, formulas included, and have a few thousand tags. A parsed tag takes over 100 bytes.
MAX_DEPTH = 100
MAX_TAGS = 20_000_000

# JATS, TEI and HTML elements that sit within a line even when nothing but other elements surrounds them.
_INLINE = frozenset(
    """a abbrev b bold code em email emph ext-link hi i inline-formula italic math monospace named-content ptr ref rs s
    sc span strong styled-content sub sup underline uri xref""".split()  # noqa: SIM905
)
# Elements that get lines of their own even in the middle of a paragraph.
_BLOCKS = frozenset(
    "boxed-text def-list disp-quote fig fig-group figure fn list supplementary-material table table-wrap".split()  # noqa: SIM905
)
# Identifiers, TeX source and second renderings, which a reader of the paper does not see, and lists of works.
_UNREAD = frozenset("alt-text annotation annotation-xml listbibl object-id ref-list tex-math".split())  # noqa: SIM905
_ROWS = ("tr", "row")


class _LoadNothing(etree.Resolver):  # type: ignore[misc]
    """Without `collect_ids`, libxml2 asks for the DTD even when told not to load it."""

    def resolve(self, _url: str, _id: str, context: object) -> object:
        return self.resolve_string("", context)


def parse_xml(data: bytes, where: str) -> Element:
    """Return the root element. Outside entities and DTDs are never loaded."""
    if data.count(b"<") > MAX_TAGS:
        raise KbnerError(f"{where} is over the limit of {MAX_TAGS:,} XML tags for one file. Split it.")
    # Ids are not collected, or a file that repeats one, as GROBID's may, would be refused.
    parser = etree.XMLParser(
        resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True, collect_ids=False
    )
    parser.resolvers.add(_LoadNothing())
    try:
        root = etree.fromstring(data.lstrip(), parser)
    except etree.XMLSyntaxError as error:
        raise KbnerError(f"{where} is not well-formed XML ({first_line(error)}). Repair the file.") from None
    if _is_too_deep(root):
        raise KbnerError(f"{where} nests its elements over {MAX_DEPTH} deep. Check that it is a paper or a corpus.")
    _spell_out_entities(root, where)
    return root


def _is_too_deep(root: Element) -> bool:
    # A part at a time, as XPath holds only so many nodes at once.
    return any(part.xpath(f"boolean(.{'/*' * (MAX_DEPTH - 1)})") for part in root.iterchildren("*") if len(part))


def _spell_out_entities(root: Element, where: str) -> None:
    """Replace the entities that the file declares, and those such as &alpha; that publishers' DTDs do."""
    entities = list(root.iter(etree.Entity))
    if not entities:
        return
    dtd = root.getroottree().docinfo.internalDTD
    declared = {entity.name: entity.content for entity in dtd.iterentities()} if dtd else {}
    for entity in entities:
        value = declared.get(entity.name, html5.get(f"{entity.name};"))
        if value is None or (entity.name in declared and any(mark in value for mark in "<&") and len(value) > 1):
            raise KbnerError(
                f"{where}:{entity.sourceline} uses the entity &{entity.name}; which is defined outside the file or by "
                "other markup, and kbner does not load it. Put its text in its place."
            )
        entity.tail = value + (entity.tail or "")
    etree.strip_elements(root, etree.Entity, with_tail=False)


def tag_of(element: Element) -> str:
    """Return an element's name without its namespace, in lower case: real files vary in both."""
    return str(element.tag).rpartition("}")[2].lower()


def children(element: Element, *tags: str) -> list[Element]:
    return [child for child in element if tag_of(child) in tags]


def descendants(element: Element, *tags: str) -> Iterator[Element]:
    """Yield the outermost elements of these names below an element."""
    for child in element:
        if tag_of(child) in tags:
            yield child
        elif len(child):
            yield from descendants(child, *tags)


def text_of(*elements: Element) -> str:
    return " ".join(line for element in elements for line in lines_of(element))


def lines_of(element: Element) -> list[str]:
    """Return the text of an element: a line for each paragraph, item, caption and table row."""
    lines: list[list[str]] = [[]]
    later: list[Element] = []
    if tag_of(element) not in _UNREAD:
        _collect(element, lines, later.append)
    own = ["".join(line) for line in lines]
    return [line for line in own if line.strip()] + [line for block in later for line in lines_of(block)]


def _collect(element: Element, lines: list[list[str]], postpone: Callable[[Element], None]) -> None:
    tag = tag_of(element)
    if tag in _ROWS:
        lines[-1].append(" | ".join(filter(None, (text_of(cell).strip() for cell in element))))
        return
    if tag in ("ptr", "ext-link") and not len(element) and not element.text:
        lines[-1].append(element.get("target") or element.get("{http://www.w3.org/1999/xlink}href") or "")
    _add(lines[-1], element.text)
    in_line = tag in _INLINE or any(
        text and text.strip() for text in (element.text, *(child.tail for child in element))
    )
    for child in element:
        name = tag_of(child)
        if name in _UNREAD:
            pass
        elif name in _BLOCKS and in_line:
            postpone(child)  # a figure anchored in a sentence must not cut it in two
        elif name == "math":
            _add(lines[-1], "".join(text_of(child).split()))
        elif in_line or name in _INLINE:
            if _needs_space_before(child, name, lines[-1]):
                lines[-1].append(" ")
            _collect(child, lines, postpone)
        else:
            lines.append([])
            _collect(child, lines, postpone)
            lines.append([])
        _add(lines[-1], child.tail)


def _add(line: list[str], text: str | None) -> None:
    if text:
        line.append(text)


def _needs_space_before(element: Element, tag: str, line: list[str]) -> bool:
    """A raised citation would make "STAR" and "12" one word. Sentences and line breaks bring no space either."""
    if tag in ("s", "break", "lb", "br"):
        return True
    is_citation = "bibr" in (element.get("ref-type"), element.get("type"))
    return is_citation and bool(line) and line[-1][-1:].isalnum() and "".join(element.itertext())[:1].isalnum()


def read_any_xml(root: Element, id: str) -> Paper:
    """Read XML of no known kind: the text of every element."""
    layout = Layout()
    for line in lines_of(root):
        layout.paragraph(line)
    return layout.paper(id)
