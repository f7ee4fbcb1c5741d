"""The names that a spaCy or Prodigy match pattern spells out."""

from itertools import product
from math import prod
from typing import Any

MAX_SPELLINGS = 1000

_LITERAL_ATTRIBUTES = ("ORTH", "TEXT", "LOWER", "NORM", "LEMMA")
# spaCy splits a word at these, so a pattern lists them as tokens although they are written with no space.
_JOINS_LEFT = frozenset("-–/+.,:)_") | {"'s", "++"}
_JOINS_RIGHT = frozenset("-–/(_")


def spellings(pattern: Any) -> list[str]:
    """Return every name that `pattern` matches; none if it is a rule, such as a shape or a regular expression."""
    if isinstance(pattern, str):
        return [pattern]
    if not isinstance(pattern, list):
        return []
    choices = [_words(token) for token in pattern]
    if prod(map(len, choices)) > MAX_SPELLINGS:
        return []
    return list(dict.fromkeys(name for words in product(*choices) if (name := _join(words))))


def _words(token: Any) -> list[str]:
    attributes = {key.upper(): value for key, value in token.items()} if isinstance(token, dict) else {}
    literal = next((attributes[key] for key in _LITERAL_ATTRIBUTES if key in attributes), None)
    options = literal.get("IN", literal.get("in")) if isinstance(literal, dict) else [literal]
    words = [word for word in options if isinstance(word, str)] if isinstance(options, list) else []
    operator = attributes.get("OP")
    if operator in ("?", "*"):
        return [*words, ""]
    return words if operator in (None, "+", "1") else []


def _join(words: tuple[str, ...]) -> str:
    name = ""
    for word in filter(None, words):
        name += word if not name or word in _JOINS_LEFT or name[-1] in _JOINS_RIGHT else f" {word}"
    return name
