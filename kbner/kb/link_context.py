"""What the text around a name says about which tool it is."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from kbner.document import Span
from kbner.kb.grouping import homepage_key
from kbner.kb.tool_index import Tool

_WORD = re.compile(r"[^\W\d_]{3,}")
_LETTER = re.compile(r"[^\W\d_]")
_ADDRESS = re.compile(r"(?:https?://|www\.)[^\s<>\"()\[\],;]{4,300}")
_ADDRESS_RIGHT_AFTER = re.compile(r"[^.;()\n]{0,20}(?:\d\.[\d.]*\w?)? ?[(\[][^()\n]{0,25}?" f"({_ADDRESS.pattern})")
_VERSION_RIGHT_AFTER = re.compile(r"(?: software)?,? ?[(\[]? ?(?:(?:v\.?|ver\.?|version) ?\d|\d+\.\d)", re.IGNORECASE)
# "Shannon's diversity index" and "Fisher test" are named after people, as are some programs.
_MEASURE_RIGHT_AFTER = re.compile(
    r"(?:['’]s?)? (?:diversity|entropy|index|indices|distance|metric|coefficient|correlation|correction|test)s?\b"
)
# Words that agree this far are one word: align, aligner, alignment.
_STEM_LENGTH = 5
_NEARBY_CHARACTERS = 250
# A name's first occurrences say what it is, and reading no more keeps a long document's cost in proportion.
_MOST_OCCURRENCES = 8
# A word that one description in this many uses says nothing about a tool.
_UNTELLING_ONE_IN = 15


def stems(text: str) -> set[str]:
    # Most of a paper's words are repeats, which a set drops faster than the pattern reads them.
    return {word[:_STEM_LENGTH] for word in _WORD.findall(" ".join(set(text.lower().split())))}


def has_stem(lower_text: str, stem: str) -> bool:
    """Say whether `stems` would give this one. For a few stems that is much less work than listing them all."""
    at = lower_text.find(stem)
    while at >= 0:
        begins = at == 0 or not _LETTER.match(lower_text, at - 1)
        if begins and (len(stem) == _STEM_LENGTH or not _LETTER.match(lower_text, at + len(stem))):
            return True
        at = lower_text.find(stem, at + 1)
    return False


def address_after(text: str, end: int) -> str:
    """Return the web address given in brackets right after a name, if there is one."""
    found = _has_address(text[end : end + 400]) and _ADDRESS_RIGHT_AFTER.match(text, end, end + 400)
    return found[1].rstrip(".:") if found else ""


def telling_words(tool: Tool, word_counts: Mapping[str, int], descriptions: int) -> dict[str, float]:
    """Weigh the stems of a tool's descriptions by their rarity, leaving out its own name."""
    own = stems(" ".join(entry.name for entry in tool))
    weights: dict[str, float] = {}
    for word in dict.fromkeys(_WORD.findall(" ".join(dict.fromkeys(entry.description for entry in tool)).lower())):
        uses = word_counts.get(word, 0) + word_counts.get(word.title(), 0) + word_counts.get(word.upper(), 0)
        weight = math.log(max(descriptions, 1000) / _UNTELLING_ONE_IN / (uses + 1))
        stem = word[:_STEM_LENGTH]
        weights[stem] = min(weight, weights.get(stem, weight))
    return {stem: min(weight, 3.0) for stem, weight in weights.items() if weight > 0 and stem not in own}


@dataclass(frozen=True)
class Paper:
    text: str

    @cached_property
    def stems(self) -> set[str]:
        return stems(self.text)

    def around(self, spans: Sequence[Span]) -> "Surroundings":
        first = spans[:_MOST_OCCURRENCES]
        nearby = " ".join(
            self.text[max(start - _NEARBY_CHARACTERS, 0) : end + _NEARBY_CHARACTERS] for start, end in first
        )
        has_address = _has_address(nearby)
        return Surroundings(
            self,
            (_ADDRESS.sub(" ", nearby) if has_address else nearby).lower(),
            addresses_in(nearby) if has_address else set(),
            has_own_address=any(address_after(self.text, end) for _, end in first),
            has_version=any(_VERSION_RIGHT_AFTER.match(self.text, end, end + 30) for _, end in first),
            names_a_measure=all(_MEASURE_RIGHT_AFTER.match(self.text, end) for _, end in first),
        )


@dataclass(frozen=True, slots=True)
class Surroundings:
    """The words and addresses near a name, and what stands right after it."""

    paper: Paper
    lower_text: str
    addresses: set[str]
    has_own_address: bool
    has_version: bool
    names_a_measure: bool

    def agreement(self, words: Mapping[str, float]) -> float:
        """Return, from 0 to 1, how far the text uses a description's words. Those near the name count most."""
        text, in_paper = self.lower_text, self.paper.stems
        near = sum([weight for stem, weight in words.items() if stem in text and has_stem(text, stem)])
        anywhere = sum([weight for stem, weight in words.items() if stem in in_paper])
        # A text never uses all of a description, and a very short description must not agree by one word's chance.
        enough = sum(words.values()) / 2 + 3
        return (min(near / min(enough, 8), 1.0) + min(anywhere / enough, 1.0)) / 2


def addresses_in(text: str) -> set[str]:
    return _address_keys(_ADDRESS.findall(text))


def homes_of(tool: Tool) -> set[str]:
    return _address_keys({address for entry in tool for address in (entry.homepage, entry.url)})


def cites(addresses: Iterable[str], homes: Iterable[str]) -> bool:
    """Say whether one of the addresses is one of these homepages, or a page under it."""
    return any(f"{address}/".startswith(f"{home}/") for address in addresses for home in homes)


def _has_address(text: str) -> bool:
    """Rule most text out before a pattern has to read it."""
    return "://" in text or "www." in text


def _address_keys(addresses: Iterable[str]) -> set[str]:
    return {homepage_key(address.rstrip(".:")) for address in addresses} - {""}
