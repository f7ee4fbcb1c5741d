"""Laying a paper out as models expect it: the title, then each heading and paragraph on a line of its own."""

import re

from kbner.corpus.headings import Role
from kbner.corpus.outline import Heading, Paper
from kbner.document import Document

# Unicode spaces stay as they are written; soft hyphens and zero-width marks would split a name unseen.
_LAYOUT_SPACE = re.compile(r"[\t\n\r\v\f\x85\u2028\u2029]\s*| [ \t\n\r]+")
_INVISIBLE = re.compile("[\u00ad\u200b\ufeff]")


def one_line(text: str) -> str:
    return _LAYOUT_SPACE.sub(" ", _INVISIBLE.sub("", text)).strip()


class Layout:
    def __init__(self, title: str = "") -> None:
        self._title = one_line(title)
        self._lines: list[str] = []
        self._headings: list[Heading] = []
        self.length = 0
        self.paragraph(self._title)

    def paragraph(self, text: str) -> None:
        if line := one_line(text):
            self.verbatim(line)

    def verbatim(self, line: str) -> None:
        """Add a line whose offsets matter."""
        self._lines.append(line)
        self.length += len(line) + 1

    def heading(self, title: str, level: int | None = None, role: Role | None = None) -> None:
        self.section(title, level, role)
        self.paragraph(title)

    def section(self, title: str = "", level: int | None = 1, role: Role | None = None) -> None:
        """Begin a section without writing a heading. With no title, this only ends those that are open."""
        self._headings.append(Heading(one_line(title), self.length, level, role))

    def paper(self, id: str) -> Paper:
        return Paper(Document(id, "".join(f"{line}\n" for line in self._lines), title=self._title), self._headings)
