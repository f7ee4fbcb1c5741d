"""Grouping printed lines into paragraphs, across columns, pages and the captions between them."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise

from kbner.corpus.headings import depth_of_number, role_of
from kbner.corpus.pdf.lines import Line, Style

Paragraph = list[Line]

_ENDS_SENTENCE = re.compile(r"[.!?:][\"”’)\]]?[\d,–]*$")
_BULLETS = "•◦▪‣●"
_NEIGHBOURS = 8
# How many captions, footnotes and table rows may stand between the two halves of a paragraph.
_LONGEST_INTERRUPTION = 80


def body_size(lines: Sequence[Line]) -> float:
    """Return the type size of the running text. A long list of references in small type must not outvote it."""
    sizes: Counter[float] = Counter()
    for line in lines:
        sizes[line.style.size] += len(line.text)
    most = max(sizes.values())
    return max(size for size, count in sizes.items() if count >= 0.5 * most)


def same_size(one: float, other: float) -> bool:
    return abs(one - other) <= 0.04 * max(one, other)


def paragraphs_of(lines: Sequence[Line], size: float) -> list[Paragraph]:
    pitches = _usual_pitches(lines)
    paragraphs = [[lines[0]]]
    for index, (before, line) in enumerate(pairwise(lines)):
        nearby = lines[max(index - _NEIGHBOURS, 0) : index + _NEIGHBOURS + 2]
        if _continues(before, line, nearby, pitches.get(line.style.size, 1.2 * line.style.size)):
            paragraphs[-1].append(line)
        else:
            paragraphs.append([line])
    return _rejoined(paragraphs, size)


def _usual_pitches(lines: Sequence[Line]) -> dict[float, float]:
    """Return the usual distance between the lines of a paragraph, for each size of type."""
    steps: dict[float, Counter[float]] = defaultdict(Counter)
    for before, line in pairwise(lines):
        step = round(before.baseline - line.baseline)
        if before.style == line.style and 0 < step < 3 * line.style.size and not _ENDS_SENTENCE.search(before.text):
            steps[line.style.size][step] += 1
    return {size: counts.most_common(1)[0][0] for size, counts in steps.items()}


def _continues(before: Line, line: Line, nearby: Sequence[Line], pitch: float) -> bool:
    size = line.style.size
    if not same_size(before.style.size, size) or line.text[0] in _BULLETS:
        return False
    left, right = _column(before, nearby)
    first_word = line.text.partition(" ")[0]
    needed = (len(first_word) + 1) * (line.right - line.left) / len(line.text)
    stops_short = right - before.right > 1.3 * needed + size
    ends_sentence = bool(_ENDS_SENTENCE.search(before.text))
    step = before.baseline - line.baseline
    is_below = before.page == line.page and step > 0 and line.left < before.right
    if is_below and step > 1.2 * pitch + 1:
        return False
    if before.style.bold != line.style.bold and (stops_short or ends_sentence or not line.text[0].islower()):
        return False
    if _is_plain_heading(before, stops_short) or ((ends_sentence or line.style.bold) and _is_plain_heading(line, True)):
        return False
    if ends_sentence:
        indent = line.left - (min(before.left, left + size) if is_below else _column(line, nearby)[0])
        return not stops_short and not (indent > 0.7 * size and before.left - left < 0.7 * size)
    if line.style.bold and depth_of_number(line.text):
        return False
    is_centred = abs(before.left + before.right - line.left - line.right) < size < abs(before.left - line.left)
    return not stops_short or line.text[0].islower() or (is_centred and is_below)


def _is_plain_heading(line: Line, stops_short: bool) -> bool:
    return stops_short and not line.text[0].islower() and role_of(line.text) is not None


def _column(line: Line, nearby: Sequence[Line]) -> tuple[float, float]:
    """Return the margins of the column that a line stands in."""
    reach = 3 * line.style.size
    others = [
        o
        for o in nearby
        if o.page == line.page and abs(o.left - line.left) < reach and o.style.size <= line.style.size * 1.04
    ]
    rights = sorted(other.right for other in others)
    # One line may stick out, such as a long address.
    return min(other.left for other in others), max(line.right, rights[-2 if len(rights) > 4 else -1])


def _rejoined(paragraphs: list[Paragraph], size: float) -> list[Paragraph]:
    """Put together the halves of a sentence that a caption, a table or a footnote came between."""
    result: list[Paragraph] = []
    unfinished: int | None = None
    for paragraph in paragraphs:
        first, last = paragraph[0], paragraph[-1]
        if not _is_body(first.style, size):
            result.append(paragraph)
            continue
        if unfinished is not None and first.text[0].islower() and 1 < len(result) - unfinished <= _LONGEST_INTERRUPTION:
            result[unfinished] += paragraph
        else:
            unfinished = len(result)
            result.append(paragraph)
        if _ENDS_SENTENCE.search(last.text) or len(result[unfinished]) < 2:
            unfinished = None
    return result


def _is_body(style: Style, size: float) -> bool:
    return same_size(style.size, size) or style.size > size
