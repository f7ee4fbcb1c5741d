"""Reading papers in TEI, as GROBID and Pub2TEI write it."""

from collections.abc import Iterator
from itertools import groupby

from kbner.corpus.headings import Role
from kbner.corpus.jats import declared_role
from kbner.corpus.layout import Layout
from kbner.corpus.markup import Element, children, descendants, lines_of, tag_of, text_of
from kbner.corpus.outline import Paper

XML_ID = "{http://www.w3.org/XML/1998/namespace}id"


def tei_articles(root: Element, file_id: str) -> Iterator[tuple[Element, str, str]]:
    """Yield each <TEI> element with its id and title."""
    articles = [root] if tag_of(root) == "tei" else list(descendants(root, "tei"))
    for number, article in enumerate(articles, 1):
        descriptions = [item for header in children(article, "teiheader") for item in children(header, "filedesc")]
        ids = (item.get(XML_ID) or item.get("id") for item in descriptions)
        titles = (
            title for item in descriptions for part in children(item, "titlestmt") for title in children(part, "title")
        )
        id = file_id if article is root else next(filter(None, ids), f"{file_id}-{number}")
        yield article, id, next(map(text_of, titles), "").strip()


def read_tei(root: Element, file_id: str) -> Iterator[Paper]:
    for article, id, title in tei_articles(root, file_id):
        layout = Layout(title)
        for header in children(article, "teiheader"):
            for abstract in descendants(header, "abstract"):
                if text_of(abstract):
                    layout.heading("Abstract", 1, Role.ABSTRACT)
                    _add_children(abstract, layout, 2)
        for text in children(article, "text"):
            # With no <body>, the sections stand directly in <text>.
            for is_wrapped, group in groupby(text, lambda child: tag_of(child) in ("front", "body", "back")):
                for part in [list(wrapper) for wrapper in group] if is_wrapped else [list(group)]:
                    layout.section()
                    _add_part(part, layout)
        yield layout.paper(id)


def _add_part(part: list[Element], layout: Layout) -> None:
    # GROBID puts sections and subsections side by side, and all figures and footnotes after the last of them.
    divisions = children(part, "div")
    is_flat = not any(children(item, "div") or tag_of(item.getparent()) == "back" for item in divisions)
    for child in part:
        if tag_of(child) == "div":
            _add_division(child, layout, None if is_flat else 1)
        else:
            _add_block(child, layout)
        if divisions and child is divisions[-1]:
            layout.section()


def _add_division(division: Element, layout: Layout, level: int | None) -> None:
    if division.get("type") == "references":
        return
    heads = children(division, "head")[:1]
    title, role = text_of(*heads).strip(), declared_role(division.get("type"))
    if title and (number := heads[0].get("n")) and not title.startswith(number):
        title = f"{number} {title}"
    if title or role or level:
        layout.heading(title, level, role)
    # A wrapper with no heading, such as GROBID's annex, lies above sections of unknown level.
    _add_children(division, layout, level + 1 if level and title else None, skip=heads)


def _add_children(parent: Element, layout: Layout, level: int | None, skip: list[Element] | None = None) -> None:
    for child in parent:
        if tag_of(child) == "div":
            _add_division(child, layout, level)
        elif child not in (skip or ()):
            _add_block(child, layout)


def _add_block(element: Element, layout: Layout) -> None:
    if tag_of(element) == "figure":
        # GROBID repeats a figure's number in <head>, <label> and often the caption.
        head, caption = (text_of(*children(element, tag)).strip() for tag in ("head", "figdesc"))
        repeated = "".join(caption.split()).startswith("".join(head.split()))
        rest = [child for child in element if tag_of(child) not in ("head", "label", "figdesc")]
        lines = [caption if repeated else f"{head} {caption}", *(line for child in rest for line in lines_of(child))]
    else:
        lines = [] if tag_of(element) == "listorg" else lines_of(element)
    for line in lines:
        layout.paragraph(line)
