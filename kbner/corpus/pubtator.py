"""Reading PubTator: a title line, an abstract line, and a line for each annotation."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

from kbner.corpus.claims import Annotations, Claim
from kbner.corpus.tally import Tally
from kbner.document import Document, Section
from kbner.errors import KbnerError
from kbner.files import numbered_lines

_PASSAGE = re.compile(r"([^\s|]+)\|([ta])\|(.*)")
_OFFSET = re.compile(r"\d{1,12}")
_LINES_TO_RECOGNISE = 5


@dataclass(slots=True)
class _Article:
    id: str
    where: str
    title: str = ""
    abstract: str = ""
    claims: list[Claim] = field(default_factory=list)
    relations: list[list[str]] = field(default_factory=list)


def looks_like_pubtator(text: str) -> bool:
    lines = (line for _, line in numbered_lines(text) if line.strip())
    return any(_PASSAGE.match(line) for line in islice(lines, _LINES_TO_RECOGNISE))


def read_pubtator(text: str, name: str, tally: Tally) -> Iterator[Document]:
    article = None
    for number, line in numbered_lines(text):
        where = f"{name}:{number}"
        cells = [cell.strip() for cell in line.split("\t")]
        if passage := _PASSAGE.fullmatch(line):
            id, kind, content = passage.groups()
            if article is None or kind == "t" or id != article.id:
                if article:
                    yield _document(article, tally)
                article = _Article(id, where)
            if kind == "t":
                article.title = content
            else:
                article.abstract = content
        elif not line.strip() or line.startswith("#"):
            continue
        elif article is None or cells[0] != article.id or len(cells) < 4:
            raise KbnerError(
                f"{where} is neither ID|t|title, ID|a|abstract nor a tab-separated annotation of the article above it. "
                "Correct the line."
            )
        elif not (_OFFSET.fullmatch(cells[1]) and _OFFSET.fullmatch(cells[2])):
            article.relations.append(cells[1:4])
        elif len(cells) > 4 and cells[4]:
            concept = {"identifier": cells[5]} if len(cells) > 5 and cells[5] not in ("", "-", "-1") else {}
            span = (int(cells[1]), int(cells[2]))
            article.claims.append(Claim(number, cells[4], (span,), cells[3], attributes=concept))
        else:
            raise KbnerError(f"{where} has no label in its fifth column. Correct the line.")
    if article:
        yield _document(article, tally)


def _document(article: _Article, tally: Tally) -> Document:
    text = f"{article.title}\n{article.abstract}"
    annotations = Annotations(tally)
    try:
        annotations.place(article.claims, text, article.where)
    except ValueError as error:
        raise KbnerError(f"{article.where}: {error}. Correct the offsets.") from None
    for type, head, tail in article.relations:
        annotations.relate_concepts(type, head, tail, article.where)
    sections = (Section("Abstract", len(article.title) + 1, len(text)),) if article.abstract else ()
    return Document(article.id, text, annotations.mentions, annotations.relations, article.title.strip(), sections)
