"""Keeping text as text in a file that a spreadsheet may open."""

import re
from collections.abc import Iterable

_LOOKS_LIKE_A_FORMULA = re.compile(r"'*\s*[=+\-@]")


def as_text(cell: str) -> str:
    """Put an apostrophe before a cell that a spreadsheet would run as a formula."""
    return f"'{cell}" if _LOOKS_LIKE_A_FORMULA.match(cell) else cell


def as_text_row(cells: Iterable[object]) -> list[object]:
    return [as_text(cell) if isinstance(cell, str) else cell for cell in cells]


def from_text(cell: str) -> str:
    """Undo `as_text`."""
    return cell[1:] if cell.startswith("'") and _LOOKS_LIKE_A_FORMULA.match(cell) else cell
