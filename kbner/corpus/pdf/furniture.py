"""Removing what is printed around the text: running heads, page numbers and line numbers."""

import re
from collections import defaultdict
from dataclasses import replace
from itertools import pairwise

from kbner.corpus.pdf.lines import Line

_ROWS_AT_EACH_EDGE = 3
_DIGITS = re.compile(r"\d+")
_PAGE_NUMBER = re.compile(r"(?:page )?\d{1,5}(?: ?(?:of|/) ?\d{1,4})?|[-–] ?\d{1,4} ?[-–]", re.I)
_LINE_NUMBERS = (re.compile(r"^(\d{1,4})(?: |$)"), re.compile(r"(?:^| )(\d{1,4})$"))


def without_furniture(pages: list[list[Line]]) -> list[Line]:
    pages = _without_line_numbers(pages)
    rows = [sorted({round(line.baseline) for line in page}) for page in pages]
    pages_with: dict[tuple[str, int], set[int]] = defaultdict(set)
    for page, heights in zip(pages, rows, strict=True):
        edges = {*heights[:_ROWS_AT_EACH_EDGE], *heights[-_ROWS_AT_EACH_EDGE:]}
        for line in page:
            if round(line.baseline) in edges:
                pages_with[_pattern(line)].add(line.page)
    # Left and right pages may differ, and the first page usually does.
    enough = max(2, len(pages) // 4)

    def is_furniture(line: Line, heights: list[int]) -> bool:
        is_outermost = round(line.baseline) in (heights[0], heights[-1])
        is_page_number = is_outermost and _PAGE_NUMBER.fullmatch(line.text) is not None
        return is_page_number or len(pages_with.get(_pattern(line), ())) >= enough

    return [line for page, heights in zip(pages, rows, strict=True) for line in page if not is_furniture(line, heights)]


def _pattern(line: Line) -> tuple[str, int]:
    return _DIGITS.sub("#", line.text), round(line.baseline)


def _without_line_numbers(pages: list[list[Line]]) -> list[list[Line]]:
    """Manuscripts number every line, and the numbers would read as versions."""
    lines = [line for page in pages for line in page]
    for pattern in _LINE_NUMBERS:
        numbered = [(line, int(match[1])) for line in lines if (match := pattern.search(line.text))]
        pairs = (pair for pair in pairwise(numbered) if pair[1][1] == pair[0][1] + 1)
        counted = {line for pair in pairs for line, _ in pair}
        if len(counted) >= max(10, 0.4 * len(lines)):
            bare = (
                [replace(line, text=pattern.sub("", line.text)) if line in counted else line for line in page]
                for page in pages
            )
            return [[line for line in page if line.text] for page in bare]
    return pages
