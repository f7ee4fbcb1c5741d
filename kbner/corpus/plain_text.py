"""Finding the headings of a plain text, which is itself kept exactly as it is."""

import re
from collections.abc import Iterator

from kbner.corpus.headings import Role, depth_of_number, role_of
from kbner.corpus.outline import Heading, Paper
from kbner.document import Document

_LINE = re.compile(r"[^\r\n]+")
_LONGEST_HEADING = 100


def read_plain_text(document: Document) -> Paper:
    return Paper(document, list(_headings(document.text)), exact=True)


def _headings(text: str) -> Iterator[Heading]:
    """Yield the lines that are a usual heading and nothing else, or that carry on their numbering."""
    main_number, in_references = None, False
    for match in _LINE.finditer(text):
        line = match[0].strip().removeprefix("\ufeff")
        # The last line of a hard-wrapped sentence, such as "methods.", begins in lower case.
        could_be_heading = 0 < len(line) <= _LONGEST_HEADING and not line[0].islower()
        role = role_of(line) if could_be_heading else None
        if role or (could_be_heading and not in_references and _continues(main_number, line)):
            yield Heading(line, match.start())
            in_references = role is Role.REFERENCES
            main_number = _main_number(line) or main_number


def _main_number(line: str) -> int | None:
    digits = re.match(r"\d{1,2}", line)
    return int(digits[0]) if digits and depth_of_number(line) else None


def _continues(main_number: int | None, line: str) -> bool:
    if main_number is None or line.endswith((".", ",", ";")) or not re.match(r"[\d.]+\s+[A-Z]", line):
        return False
    # "3. Sort the reads" may be a step in a list, but "3 Case study" and "2.1 Mapping" are not.
    depth = depth_of_number(line)
    return _main_number(line) == main_number + (depth == 1) and not (depth == 1 and line.split()[0].endswith("."))
