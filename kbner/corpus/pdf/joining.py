"""Joining a paragraph's lines, and deciding which hyphens at their ends belong to the words."""

import re
from collections.abc import Iterable, Sequence

_HYPHENS = "-\u2010\u00ad"
_WORD = re.compile(r"\w+")
_COMPOUND = re.compile(r"(?<!\w)(?=(\w+-\w+))")
_ADDRESS = re.compile(r"://|www\.|^\(?https?:$")
_REST_OF_ADDRESS = re.compile(r"[\w~%.-]*[/_=#]|[a-z\d][\w-]*\.[a-z]|[\w-]+[)\]]")


class Joiner:
    """The paper is its own dictionary: a word cut at the end of one line is usually whole on another."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._words: set[str] = set()
        self._compounds: set[str] = set()
        cuts, cut_word = [], ""
        for line in lines:
            words = _WORD.findall(line.lower())
            if cut_word and words:
                cuts.append((cut_word, words.pop(0)))
            cut_word = words.pop() if words and line[-1] in _HYPHENS else ""
            self._words.update(words)
            self._compounds.update(_COMPOUND.findall(line.lower()))
        # Word processors break lines only at hyphens that are there already.
        self._hyphenates = sum(left + right in self._words for left, right in cuts) > 0.1 * len(cuts)

    def join(self, lines: Sequence[str]) -> str:
        parts = [lines[0]]
        last_word = lines[0].rpartition(" ")[2]
        for line in lines[1:]:
            glue = self._glue(last_word, line.partition(" ")[0])
            if glue is None:
                parts[-1] = parts[-1][:-1]
            parts += [glue or "", line]
            last_word = line.rpartition(" ")[2] if glue or " " in line else last_word[-200:] + line
        return "".join(parts)

    def _glue(self, before: str, after: str) -> str | None:
        """Return what stands between two lines, or None if the hyphen between them goes."""
        if before.endswith("\u00ad"):
            return None
        if _ADDRESS.search(before):
            unfinished = before.endswith(("-", "_", "=", ":", "//", "www."))
            return "" if unfinished or (before[-1] in "/." and _REST_OF_ADDRESS.match(after)) else " "
        if len(before) < 2 or before[-1] not in _HYPHENS + "–—/":
            return " "
        left, right = _WORD.findall(before)[-1:], _WORD.match(after)
        if before[-1] not in _HYPHENS or not left or not right:
            return ""
        if after in ("and", "or") and left[0].lower() + after not in self._words:
            return " "  # as in "single- and paired-end"
        return None if self._is_one_word(left[0], right[0]) else ""

    def _is_one_word(self, left: str, right: str) -> bool:
        first, second = left.lower(), right.lower()
        if f"{first}-{second}" in self._compounds:
            return False
        if first + second in self._words:
            return True
        both_are_words = first in self._words and second in self._words and min(len(first), len(second)) > 2
        is_syllables = (first + second).isalpha() and len(first) > 1 and left[-1].islower() and right.islower()
        return self._hyphenates and is_syllables and not both_are_words
