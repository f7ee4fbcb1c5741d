"""Reading JATS, the XML of PubMed Central and of many publishers."""

from collections.abc import Iterator

from kbner.corpus.headings import Role
from kbner.corpus.layout import Layout
from kbner.corpus.markup import Element, children, descendants, lines_of, tag_of, text_of
from kbner.corpus.outline import Paper

_SECTIONS = ("sec", "app", "ack", "notes", "glossary", "abstract")
_HEADING = ("label", "title")
_UNTITLED = {"abstract": "Abstract", "ack": "Acknowledgements", "app": "Appendix"}


def read_jats(root: Element, id: str) -> Iterator[Paper]:
    """Yield each article. Authors, reference lists and the reviews that some journals attach are left out."""
    articles = [root] if tag_of(root) == "article" else list(descendants(root, "article"))
    for number, article in enumerate(articles, 1):
        front = children(article, "front")
        titles = (
            title
            for part in front
            for group in descendants(part, "title-group")
            for title in children(group, "article-title")
        )
        layout = Layout(next(map(text_of, titles), ""))
        for part in front:
            for abstract in descendants(part, "abstract"):
                _add(abstract, layout, 1)
        for part in children(article, "body", "back", "floats-group", "floats-wrap"):
            layout.section()
            _add(part, layout, 1)
        yield layout.paper(id if len(articles) == 1 else _pmc_id(front) or f"{id}-{number}")


def declared_role(kind: str | None) -> Role | None:
    """Read a section's type, such as "materials|methods"."""
    return Role.METHODS if kind and ("method" in kind.lower() or kind.lower() == "implementation") else None


def _add(element: Element, layout: Layout, level: int) -> None:
    tag = tag_of(element)
    if tag in _SECTIONS:
        heading = children(element, *_HEADING)
        role = Role.ABSTRACT if tag == "abstract" else declared_role(element.get("sec-type"))
        layout.heading(text_of(*heading) or _UNTITLED.get(tag, ""), level, role)
        for child in element:
            if tag_of(child) not in _HEADING:
                _add(child, layout, level + 1)
        layout.section(level=level)
    elif tag in ("body", "back", "app-group"):
        for child in element:
            _add(child, layout, level)
    else:
        for line in lines_of(element):
            layout.paragraph(line)


def _pmc_id(front: list[Element]) -> str:
    ids = (item for part in front for item in descendants(part, "article-id"))
    number = next((text_of(item).strip() for item in ids if item.get("pub-id-type") in ("pmc", "pmcid")), "")
    return number and "PMC" + number.removeprefix("PMC")
