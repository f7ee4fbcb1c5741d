"""The printed lines of a PDF, with their place and type, in the order in which they are drawn."""

import ctypes
import math
import re
import threading
import unicodedata
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any

import pypdfium2
from pypdfium2 import raw

from kbner.errors import KbnerError, first_line
from kbner.progress import track

MAX_PAGES = 3000

# PDFium must never be called from two threads at once.
_pdfium_lock = threading.Lock()
# PDFium gives a hyphen at the end of a line as character 2, and no line break after it.
_PRINTED_LINE = re.compile(r"[^\s\x02](?:[^\r\n\x02]*[^\s\x02])?(?: ?\x02)?")
_MAYBE_RAISED = re.compile(r"(?<=[^\W\d_]{2})\d")
_LIGATURE = re.compile("[\ufb00-\ufb06]")
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]")
_BOLD = re.compile(rb"bold|black|heavy|demi|-medi\b|-mediital|cmbx|sfbx|[.-]bd?i?$", re.I)
_ITALIC = re.compile(rb"ital|obli|cmti|sfti|[.-]b?it?$", re.I)


@dataclass(frozen=True, slots=True)
class Style:
    size: float
    bold: bool
    italic: bool


@dataclass(frozen=True, slots=True)
class Line:
    """Positions are in points, with `baseline` counted from the foot of the page."""

    text: str
    page: int
    left: float
    right: float
    baseline: float
    style: Style


def read_lines(data: bytes, where: str) -> list[list[Line]]:
    """Return the lines of each page."""
    with _pdfium_lock:
        try:
            with closing(pypdfium2.PdfDocument(data)) as pdf:
                if len(pdf) > MAX_PAGES:
                    raise KbnerError(f"{where} is over the limit of {MAX_PAGES:,} pages. Split it.")
                return [_page_lines(pdf, number) for number in track(range(len(pdf)), f"Reading {where}")]
        except pypdfium2.PdfiumError as error:
            if error.err_code == raw.FPDF_ERR_PASSWORD:
                raise KbnerError(f"{where} is locked with a password. Save a copy without one.") from None
            raise KbnerError(f"{where} is not a readable PDF ({first_line(error)}). Download it again.") from None


def _page_lines(pdf: Any, number: int) -> list[Line]:
    with closing(pdf[number]) as page, closing(page.get_textpage()) as text_page:
        lines: list[Line] = []
        for line in _Characters(text_page).lines(number):
            if lines and _same_printed_line(lines[-1], line):
                lines[-1] = _joined(lines[-1], line)
            else:
                lines.append(line)
        return lines


def _same_printed_line(before: Line, after: Line) -> bool:
    """PDFium breaks lines at subscripts and superscripts."""
    size = max(before.style.size, after.style.size)
    return abs(before.baseline - after.baseline) < 0.6 * size and -0.5 * size < after.left - before.right < 1.5 * size


def _joined(before: Line, after: Line) -> Line:
    main = max(before, after, key=lambda line: (line.style.size, len(line.text)))
    is_raised_number = after.baseline > before.baseline + 1 and after.text[0].isdigit() and before.text[-2:].isalpha()
    space = " " if is_raised_number or after.left - before.right > 0.15 * main.style.size else ""
    return replace(main, text=before.text + space + after.text, left=before.left, right=after.right)


class _Characters:
    """A page's characters. Asking PDFium for the type of each is slow, so only a few on each line are asked about."""

    def __init__(self, text_page: Any) -> None:
        self._page, self._handle = text_page, text_page.raw
        codes = (raw.FPDFText_GetUnicode(self._handle, index) for index in range(text_page.count_chars()))
        self._text = "".join(chr(code) if code < 0x110000 else "\ufffd" for code in codes)
        self._matrix, self._font = raw.FS_MATRIX(), ctypes.create_string_buffer(128)
        self._x, self._y = ctypes.c_double(), ctypes.c_double()

    def lines(self, page: int) -> Iterator[Line]:
        for match in _PRINTED_LINE.finditer(self._text):
            start, end = match.span()
            text = _printable(_MAYBE_RAISED.sub(lambda digit: self._set_apart(start + digit.start()), match[0]))  # noqa: B023
            if not text:
                continue
            visible = [index for index in range(start, end) if self._text[index].isalnum()] or [start]
            samples = [visible[position * (len(visible) - 1) // 4] for position in range(5)]
            styles = [self._style(index) for index in samples]
            size = sorted(style.size for style in styles)[2]
            style = Style(size, all(style.bold for style in styles), all(style.italic for style in styles))
            baseline = self._baseline(samples[[style.size for style in styles].index(size)])
            left, right = self._page.get_charbox(start, loose=True)[0], self._page.get_charbox(end - 1, loose=True)[2]
            yield Line(text, page, left, right, baseline, style)

    def _set_apart(self, index: int) -> str:
        """Put a space before a raised digit, so that a citation does not become part of the name before it."""
        is_raised = self._baseline(index) - self._baseline(index - 1) > 0.2 * self._size(index - 1)
        return " " * is_raised + self._text[index]

    def _baseline(self, index: int) -> float:
        raw.FPDFText_GetCharOrigin(self._handle, index, self._x, self._y)
        return self._y.value

    def _size(self, index: int) -> float:
        raw.FPDFText_GetMatrix(self._handle, index, self._matrix)
        size: float = raw.FPDFText_GetFontSize(self._handle, index) * math.hypot(self._matrix.c, self._matrix.d)
        return max(round(size, 1), 1.0)

    def _style(self, index: int) -> Style:
        self._font.value = b""
        raw.FPDFText_GetFontInfo(self._handle, index, self._font, len(self._font), None)
        return Style(self._size(index), bool(_BOLD.search(self._font.value)), bool(_ITALIC.search(self._font.value)))


def _printable(text: str) -> str:
    text = text.replace("\x02", "-").encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    text = _LIGATURE.sub(lambda ligature: unicodedata.normalize("NFKC", ligature[0]), _UNPRINTABLE.sub("", text))
    return text.strip()
