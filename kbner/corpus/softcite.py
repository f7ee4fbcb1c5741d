"""Reading the SoftCite corpus: TEI paragraphs with inline annotations."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from kbner.corpus.claims import Annotations, Claim
from kbner.corpus.markup import Element, children, descendants, tag_of
from kbner.corpus.tally import Tally
from kbner.corpus.tei import XML_ID, tei_articles
from kbner.document import Document


def is_softcite(root: Element) -> bool:
    return any(item.get("type") == "software" for item in descendants(root, "rs"))


def read_softcite(root: Element, file_id: str, where: str, tally: Tally) -> Iterator[Document]:
    """Yield each article. A label is the annotation's type, or `type_subtype`, such as `software_component`."""
    for article, id, title in tei_articles(root, file_id):
        reading = _Reading()
        for body in children(article, "text"):
            for paragraph in descendants(body, "p"):
                reading.add(paragraph)
                reading.write("\n")
        text = "".join(reading.parts)
        if not text.strip():
            tally.add("articles passed over, as they have no text", where=f"{where}:{article.sourceline}")
            continue
        annotations = Annotations(tally)
        annotations.place(reading.claims, text, f"{where}:{article.sourceline}")
        for type, head, tail, line in reading.pointers:
            annotations.relate(type, head, tail, f"{where}:{line}")
        yield Document(id, text, annotations.mentions, annotations.relations, title)


@dataclass(slots=True)
class _Reading:
    parts: list[str] = field(default_factory=list)
    length: int = 0
    claims: list[Claim] = field(default_factory=list)
    pointers: list[tuple[str, str, str, int]] = field(default_factory=list)

    def write(self, text: str | None) -> None:
        self.parts.append(text or "")
        self.length += len(self.parts[-1])

    def add(self, element: Element) -> None:
        start = self.length
        self.write(element.text)
        for child in element:
            self.add(child)
            self.write(child.tail)
        if tag_of(element) in ("rs", "ref") and (kind := element.get("type")) and start < self.length:
            key = element.get(XML_ID) or element.get("id") or f"#{len(self.claims)}"
            label = "_".join(filter(None, (kind, element.get("subtype"))))
            self.claims.append(Claim(key, label, ((start, self.length),)))
            for target in element.get("corresp", "").replace(",", " ").split():
                self.pointers.append((f"{kind.capitalize()}Of", key, target.lstrip("#"), element.sourceline))
