"""From a PDF's paragraphs to a paper: which is the title, and which are headings of what level."""

from collections import Counter
from collections.abc import Sequence

from kbner.corpus.headings import Role, depth_of_number, is_caption, role_of
from kbner.corpus.layout import Layout
from kbner.corpus.outline import Paper
from kbner.corpus.pdf.furniture import without_furniture
from kbner.corpus.pdf.joining import Joiner
from kbner.corpus.pdf.lines import Line, Style, read_lines
from kbner.corpus.pdf.paragraphs import Paragraph, body_size, paragraphs_of, same_size
from kbner.errors import KbnerError
from kbner.progress import log

_LONGEST_HEADING = 200
_MAIN_ROLES = (Role.INTRODUCTION, Role.METHODS, Role.RESULTS, Role.REFERENCES)


def read_pdf(data: bytes, where: str, id: str) -> Paper:
    pages = read_lines(data, where)
    lines = without_furniture(pages)
    _require_text(lines, pages, where)
    size, joiner = body_size(lines), Joiner(line.text for line in lines)
    blocks = [(joiner.join([line.text for line in block]), block) for block in paragraphs_of(lines, size)]
    title = _title_index(blocks, size)
    layout = Layout("" if title is None else blocks.pop(title)[0])
    is_heading = [_is_heading(text, block, size) for text, block in blocks]
    main = _main_style(
        [(text, block[0].style) for (text, block), yes in zip(blocks, is_heading, strict=True) if yes], size
    )
    for (text, block), yes in zip(blocks, is_heading, strict=True):
        if yes:
            layout.heading(text, _level(text, block[0].style, main))
        else:
            layout.paragraph(text)
    return layout.paper(id)


def _require_text(lines: Sequence[Line], pages: Sequence[Sequence[Line]], where: str) -> None:
    # A library's stamp on every page of a scan is furniture, and has gone by now.
    if not any(character.isalpha() for line in lines for character in line.text):
        raise KbnerError(f"{where} has no text: it is probably a scan. Run it through OCR first, such as ocrmypdf.")
    if blank := sorted(set(range(len(pages))) - {line.page for line in lines}):
        log.warning(
            "%s: %d of %d pages, such as page %d, have no text. If they are scans, run the file through OCR.",
            where,
            len(blank),
            len(pages),
            blank[0] + 1,
        )


def _title_index(blocks: Sequence[tuple[str, Paragraph]], size: float) -> int | None:
    """The title is the largest type on the first page, leaving aside a journal's short name."""
    first_page = blocks[0][1][0].page
    candidates = [
        (" " in text and len(text) > 20, block[0].style.size, -index)
        for index, (text, block) in enumerate(blocks)
        if block[0].page == first_page and (block[0].style.size > 1.1 * size or (index == 0 and block[0].style.bold))
        if role_of(text) is None and depth_of_number(text) is None
    ]
    if not candidates:
        return None
    largest = max(size for _, size, _ in candidates)
    return -max(candidate for candidate in candidates if candidate[1] >= 0.75 * largest)[2]


def _is_heading(text: str, block: Paragraph, size: float) -> bool:
    style = block[0].style
    if len(text) > _LONGEST_HEADING or len(block) > 3 or is_caption(text) or sum(map(str.isalpha, text)) < 3:
        return False
    is_small = style.size < size and not same_size(style.size, size)
    if role_of(text) and not text[0].islower():
        # "Method" or "Reference" in small type is the head of a table's column.
        return (
            not is_small or role_of(text) is Role.OTHER or (style.bold and text.lower().endswith("s")) or text.isupper()
        )
    if is_small or (text.endswith((".", ",", ";")) and not style.bold):
        return False
    return style.bold or style.italic or not same_size(style.size, size)


def _main_style(headings: Sequence[tuple[str, Style]], size: float) -> Style | None:
    """Return the type of the main headings, if it sets them apart from both the text and the lesser headings."""
    styles = Counter(style for text, style in headings if role_of(text) in _MAIN_ROLES)
    if not styles:
        return None
    main = max(styles, key=lambda style: (style.size, styles[style]))
    in_main = [text for text, style in headings if style == main]
    is_distinct = main.size > 1.04 * size and 2 * sum(role_of(text) is not None for text in in_main) >= len(in_main)
    return main if is_distinct else None


def _level(text: str, style: Style, main: Style | None) -> int | None:
    if main is None:
        return None
    if style == main:
        return depth_of_number(text) or 1
    # Journals set the headings of the end matter smaller, and they still end the section before them.
    return 1 if role_of(text) in (Role.REFERENCES, Role.OTHER) else max(2, depth_of_number(text) or 2)
