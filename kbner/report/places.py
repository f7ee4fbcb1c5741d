"""Where in its document a mention stands: its sentence and its section."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from kbner.document import Document, Span

# A table or a listing can be one endless sentence, and every row that quoted it whole would multiply its size.
_MOST_CHARACTERS_EACH_SIDE = 500
LONGEST_TITLE = 500


class Places:
    def __init__(self, document: Document, sentences: Sequence[Span]) -> None:
        self._text = document.text
        self._starts = [start for start, _ in sentences]
        self._ends = [end for _, end in sentences]
        self._sections = sorted(document.sections, key=lambda section: (section.start, -section.end))
        self._section_starts = [section.start for section in self._sections]

    def sentence_span(self, start: int, end: int) -> Span:
        """Return the sentences that a stretch touches."""
        first, last = bisect_right(self._starts, start) - 1, bisect_left(self._ends, end)
        opening = self._starts[first] if first >= 0 and self._ends[first] > start else start
        closing = self._ends[last] if last < len(self._ends) and self._starts[last] < end else end
        return max(opening, start - _MOST_CHARACTERS_EACH_SIDE), min(closing, end + _MOST_CHARACTERS_EACH_SIDE)

    def sentence(self, start: int, end: int) -> str:
        return self._text[slice(*self.sentence_span(start, end))]

    def section(self, offset: int) -> str:
        """Return the title of the innermost section that holds an offset."""
        earlier = (self._sections[index] for index in reversed(range(bisect_right(self._section_starts, offset))))
        return next((section.title[:LONGEST_TITLE] for section in earlier if offset < section.end), "")
