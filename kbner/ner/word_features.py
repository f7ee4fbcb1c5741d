"""What an encoder's window does not show of a word: its case, its spacing, and its place in the whole document."""

import re

import numpy as np
from numpy.typing import NDArray

from kbner.encoding.words import Words
from kbner.generic_words import LETTERS_AND_DIGITS

WORD_FEATURE_COUNT = 23

_URL = re.compile(r"https?://\S+")
_MAX_TITLE_CHARACTERS = 300
_FIRST_LINE = re.compile(rf"[\s\ufeff]*+([^\r\n]{{1,{_MAX_TITLE_CHARACTERS}}}+)[\r\n]\s*+\S")


def word_features(words: Words, title: str = "") -> NDArray[np.float32]:
    """Return an array of shape (words, WORD_FEATURE_COUNT)."""
    numbering: dict[str, int] = {}
    spelling = np.array([numbering.setdefault(word, len(numbering)) for word in words.strings], dtype=np.int64)
    lowered = [word.lower() for word in numbering]
    families: dict[str, int] = {}
    family = np.array([families.setdefault(word, len(families)) for word in lowered], dtype=np.int64)[spelling]
    log_count = np.log(np.bincount(family)[family])
    is_first = np.zeros(len(words), dtype=bool)
    is_first[np.unique(family, return_index=True)[1]] = True

    title, title_end = _title(words.text, title)
    title_words = set(LETTERS_AND_DIGITS.findall(title.lower()))
    url_words = set(LETTERS_AND_DIGITS.findall(" ".join(_URL.findall(words.text)).lower()))
    rows = [
        # A capitalised word that the document never writes in lower case is probably a name.
        (word[0].isalpha() and lower not in numbering, lower in title_words, lower in url_words, *_shape(word))
        for word, lower in zip(numbering, lowered, strict=True)
    ]
    by_spelling = np.array(rows, dtype=np.float32).reshape(len(rows), 13)[spelling]
    is_name, in_title, is_symbol = by_spelling[:, 0], by_spelling[:, 1], by_spelling[:, -1]

    touches = words.starts[1:] == words.ends[:-1]
    line = np.array([match.start() for match in re.finditer(r"\r\n?|\n", words.text)]).searchsorted(words.starts)
    starts_line = np.diff(line, prepend=-1) > 0
    by_place = [
        np.append(False, touches)[: len(words)],
        np.append(touches, False)[: len(words)],
        starts_line,
        np.roll(starts_line, -1),
        _in_brackets(words, starts_line),
        words.starts < title_end,
        is_name * in_title,
        is_name * is_first,
        is_name * np.minimum(log_count, 3) / 2,
        (1 - is_symbol) * np.minimum(log_count, 3) / 3,
    ]
    return np.column_stack([by_spelling, *by_place]).astype(np.float32)


def _title(text: str, declared: str) -> tuple[str, int]:
    """Return the title, and where it ends if the text opens with it."""
    first_line = _FIRST_LINE.match(text)
    # A lone line, or one that ends like a sentence, is running text.
    if first_line and not first_line[1].rstrip().endswith((".", ":", ";", ",")):
        return declared or first_line[1], first_line.end(1)
    return declared, 0


def _shape(word: str) -> tuple[float, ...]:
    alphanumeric = word[0].isalnum()
    return (
        word.islower(),
        word.istitle(),
        word.isupper(),
        word[0].isalpha() and not word.islower() and not word.istitle(),
        word.isdigit(),
        not word.isdigit() and any(character.isdigit() for character in word),
        alphanumeric and "." in word,
        len(word) == 1,
        min(len(word), 12) / 12,
        not alphanumeric,
    )


def _in_brackets(words: Words, starts_line: NDArray[np.bool_]) -> NDArray[np.bool_]:
    position = np.arange(len(words))
    opens = np.array([word in ("(", "[") for word in words.strings], dtype=bool)
    closes = np.array([word in (")", "]") for word in words.strings], dtype=bool) | starts_line
    last_opening = np.maximum.accumulate(np.where(opens, position, -1))
    last_closing = np.maximum.accumulate(np.where(closes, position, -1))
    return np.asarray((last_opening >= last_closing) & ~opens)
