"""Reading the SoftCite corpus, a TEI file of paragraphs with inline annotations."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lxml import etree

from kbner.corpus.markup import parse_xml, tag_of
from kbner.document import Document, Mention
from kbner.errors import KbnerError
from kbner.progress import log

MAX_CORPUS_BYTES = 500_000_000
_XML_ID = "{http://www.w3.org/XML/1998/namespace}id"


def read_softcite(path: Path) -> Iterator[Document]:
    """Yield each article. A label is the annotation's type, or `type_subtype`, such as `software_component`."""
    articles = _find(parse_xml(path, MAX_CORPUS_BYTES), "tei")
    if not articles:
        raise KbnerError(
            f"{path} has no <TEI> element, so it is not SoftCite TEI. Give a brat folder or JSONL instead."
        )
    empty = 0
    for number, article in enumerate(articles, 1):
        parts: list[str] = []
        spans: list[tuple[str, int, int]] = []
        length = 0
        for body in _find(article, "text"):
            for paragraph in _find(body, "p"):
                if not any(tag_of(ancestor) == "p" for ancestor in paragraph.iterancestors()):
                    length = _collect(paragraph, parts, spans, length) + 1
                    parts.append("\n")
        text = "".join(parts)
        if not text.strip():
            empty += 1
            continue
        ids = (element.get(_XML_ID) or element.get("id") for element in _find(article, "filedesc"))
        titles = ("".join(element.itertext()).strip() for element in _find(article, "title"))
        id = next(filter(None, ids), f"{path.stem}-{number}")
        yield Document(id, text, tuple(_mentions(spans, text)), title=next(titles, ""))
    if empty:
        log.warning("%s: passed over %d articles with no text.", path, empty)


def _find(root: Any, tag: str) -> list[Any]:
    return [element for element in root.iter(etree.Element) if tag_of(element) == tag]


def _collect(element: Any, parts: list[str], spans: list[tuple[str, int, int]], length: int) -> int:
    start = length
    parts.append(element.text or "")
    length += len(parts[-1])
    for child in element:
        length = _collect(child, parts, spans, length)
        parts.append(child.tail or "")
        length += len(parts[-1])
    if tag_of(element) in ("rs", "ref") and element.get("type"):
        spans.append(("_".join(filter(None, (element.get("type"), element.get("subtype")))), start, length))
    return length


def _mentions(spans: list[tuple[str, int, int]], text: str) -> Iterator[Mention]:
    for number, (label, start, end) in enumerate(spans, 1):
        if quoted := text[start:end].strip():
            first = text.index(quoted, start)
            yield Mention(f"T{number}", label, first, first + len(quoted), quoted)
