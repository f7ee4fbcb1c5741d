"""The running text of an XML file."""

from pathlib import Path
from typing import Any

from lxml import etree

from kbner.document import Document
from kbner.errors import KbnerError, first_line
from kbner.files import MAX_TEXT_BYTES

# JATS, TEI and HTML elements that sit within a line even when nothing but other elements surrounds them.
_INLINE = frozenset(
    [
        "a",
        "b",
        "bold",
        "code",
        "em",
        "emph",
        "ext-link",
        "hi",
        "i",
        "italic",
        "monospace",
        "named-content",
        "ref",
        "rs",
        "sc",
        "span",
        "strong",
        "sub",
        "sup",
        "uri",
        "xref",
    ]
)


def parse_xml(path: Path, max_bytes: int = MAX_TEXT_BYTES) -> Any:
    """Return the root element. Outside entities and DTDs are never loaded."""
    if path.stat().st_size > max_bytes:
        raise KbnerError(f"{path} is over the limit of {max_bytes // 10**6} MB. Split it.")
    parser = etree.XMLParser(resolve_entities="internal", no_network=True, remove_comments=True, remove_pis=True)
    try:
        return etree.fromstring(path.read_bytes(), parser)
    except etree.XMLSyntaxError as error:
        raise KbnerError(f"{path} is not well-formed XML ({first_line(error)}). Repair the file.") from None


def tag_of(element: Any) -> str:
    """Return an element's name without its namespace, in lower case: real files vary in both."""
    return str(element.tag).rpartition("}")[2].lower()


def read_xml(path: Path) -> Document:
    """Read the text of every element, a line for each block."""
    lines: list[list[str]] = [[]]
    _collect(parse_xml(path), lines)
    return Document(path.stem, "\n".join(filter(None, (" ".join("".join(line).split()) for line in lines))))


def _collect(element: Any, lines: list[list[str]]) -> None:
    lines[-1].append(element.text or "")
    within_text = any(text and text.strip() for text in (element.text, *(child.tail for child in element)))
    for child in element:
        is_block = not within_text and tag_of(child) not in _INLINE
        if is_block:
            lines.append([])
        _collect(child, lines)
        if is_block:
            lines.append([])
        lines[-1].append(child.tail or "")
