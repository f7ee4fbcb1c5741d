"""Reading Markdown: the words without their marks."""

import re
from collections.abc import Iterator
from itertools import pairwise

from markdown_it import MarkdownIt
from markdown_it.token import Token

from kbner.corpus.headings import role_of
from kbner.corpus.layout import Layout
from kbner.corpus.outline import Paper
from kbner.errors import KbnerError

# A quote is one level, and a list and its item are two.
MAX_DEPTH = 31

_FRONT_MATTER = re.compile(r"---[ \t]*\n(?=[\w-]+:)(.*?)\n(?:---|\.\.\.)[ \t]*\n", re.S)
_DECLARED_TITLE = re.compile(r"^title:[ \t]*(\S.*(?:\n[ \t]+\S.*)*)", re.M)
# Commands are full of placeholders such as <reads.fq>, which Markdown takes for HTML.
_HTML = re.compile(
    r"<!--.*?(?:-->|\Z)|</?(?:a|b|i|u|p|br|hr|em|strong|span|div|img|code|pre|center|details|summary|h[1-6]|ul|ol|li"
    r"|table|thead|tbody|tr|td|th|figure|figcaption|sub|sup)(?:\s[^<>]*)?/?>",
    re.S | re.I,
)


def read_markdown(text: str, id: str) -> Paper:
    text = text.removeprefix("\ufeff").replace("\r\n", "\n")
    title = ""
    if front := _FRONT_MATTER.match(text):
        text = text[front.end() :]
        declared = _DECLARED_TITLE.search(front[1])
        title = declared[1].strip().lstrip(">|-").strip().strip("\"'") if declared else ""
    tokens = MarkdownIt("commonmark", {"maxNesting": MAX_DEPTH + 2}).enable("table").parse(text)
    # At its own limit, the parser drops the rest of the text without a word.
    if any(token.level > MAX_DEPTH for token in tokens):
        raise KbnerError(f"{id} nests its lists or quotes too deeply for Markdown. Flatten them, or save it as .txt.")
    blocks = list(_blocks(tokens))
    if blocks and blocks[0][0] and role_of(blocks[0][1]) is None and title in ("", blocks[0][1]):
        title = blocks.pop(0)[1]
    # Converters from PDF give every heading one level, which then says nothing.
    levels = sorted({level for level, _ in blocks if level})
    layout = Layout(title)
    for level, content in blocks:
        if level:
            layout.heading(content, levels.index(level) + 1 if len(levels) > 1 else None)
        else:
            layout.paragraph(content)
    return layout.paper(id)


def _blocks(tokens: list[Token]) -> Iterator[tuple[int, str]]:
    """Yield the heading level, or 0, and the text of each line to be."""
    cells: list[str] = []
    for previous, token in pairwise([Token("", "", 0), *tokens]):
        if token.type == "inline" and previous.type in ("th_open", "td_open"):
            cells.append(_inline(token))
        elif token.type == "inline" and (content := _inline(token).strip()):
            yield int(previous.tag[1]) if previous.type == "heading_open" else 0, content
        elif token.type == "tr_close":
            yield 0, " | ".join(cells)
            cells.clear()
        elif token.type in ("fence", "code_block", "html_block"):
            content = _HTML.sub(" ", token.content) if token.type == "html_block" else token.content
            yield from ((0, line) for line in content.splitlines() if line.strip())


def _inline(token: Token) -> str:
    parts: list[str] = []
    address, link_start = "", 0
    for child in token.children or ():
        match child.type:
            case "softbreak" | "hardbreak":
                parts.append(" ")
            case "link_open":
                address, link_start = str(child.attrGet("href")), len(parts)
            case "link_close":
                # A tool's address is worth extracting, and papers write it in brackets after the name.
                label = "".join(parts[link_start:])
                if address.startswith(("http", "ftp")) and label and label != address:
                    parts.append(f" ({address})")
            case "html_inline":
                parts.append(_HTML.sub(" " if child.content.lower().startswith(("<br", "<sup")) else "", child.content))
            case _:
                parts.append(child.content)
    return "".join(parts)
