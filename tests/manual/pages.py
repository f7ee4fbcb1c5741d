"""The manual's pages, as examples, links and anchors."""

import re
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = {file.name: file for file in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))}


@dataclass(frozen=True)
class Block:
    """`file` is the name that the paragraph above ends with, as in "Save this as `arms.toml`:"."""

    language: str
    text: str
    file: str | None


def _tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def _inline(page):
    return [child for token in _tokens(page) for child in token.children or ()]


def blocks(page):
    found, above = [], ""
    for token in _tokens(page):
        if token.type == "fence":
            named = re.search(r"`([\w-]+\.\w+)`:$", above)
            found.append(Block(token.info, token.content, named and named[1]))
        if token.type in ("inline", "fence"):
            above = token.content
    return found


def shell_lines(block):
    lines = (line.strip() for line in block.text.replace("\\\n", " ").splitlines())
    return [line for line in lines if line and not line.startswith("#")]


def code_spans(page):
    return [token.content for token in _inline(page) if token.type == "code_inline"]


def links(page):
    targets = (token.attrs.get("href") or token.attrs.get("src") for token in _inline(page))
    return [target for target in targets if target and "://" not in target]


def anchors(page):
    """Return the headings as GitHub makes them into anchors."""
    headings = (inline.content for opening, inline in pairwise(_tokens(page)) if opening.type == "heading_open")
    return [re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings]
