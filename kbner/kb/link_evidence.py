"""The evidence that a mention is one particular tool, in points. The weights were set on SoMeSci's train split."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass

from kbner.kb.cleaning import loose_key
from kbner.kb.link_context import Surroundings, addresses_in, cites, telling_words
from kbner.kb.link_kinds import LinkKinds, kinds_of
from kbner.kb.plain_words import is_plain
from kbner.kb.snapshot import Snapshot
from kbner.kb.tool_index import Candidate, Spelling, Tool

_SPELLING: Mapping[Spelling, float] = {
    "exact": 0.5,
    "other case": 0.25,
    "other separators": 0.25,
    "binary": 0.5,
    "near": -2.0,
}
_TRIMMED = -0.25
_ONLY_AN_ALIAS = -0.75
_UNRELATED_BINARY = -2.75
_OWNS_THE_ID = 0.75
_FURTHER_DESCRIPTION = 0.4
# What four sources all carry is what papers use. Three is no such sign, as one registry mirrors another.
_WIDELY_CARRIED, _MANY_SOURCES = 1.6, 4
_COINED_SPELLING = 0.75
_WELL_KNOWN = 2.0
_FULL_AGREEMENT = 2.75
_HOMEPAGE_CITED = 6.0
_OTHER_ADDRESS_GIVEN = -0.5
_UNUSUAL_KIND = -1.0
# The doubt that a match is chance: by the name's length, if it is a word, and each time that its namesakes double.
_BY_LENGTH = {1: -2.5, 2: -2.75, 3: -2.75, 4: -2.75, 5: -2.25, 6: -1.75, 7: -1.0}
_PLAIN_WORD = -3.0
_RARER_WORD = -2.5
_NAMESAKES = -0.6
# And if nobody has said that the words name anything at all.
_BARE_MATCH = -0.75
_BARE_WORD = -2.0

# At this many tools, most short names are taken by something. In a short list, a match is hardly ever chance.
_CROWDED = 10_000
_SHORT_LIST = 1.0
_UNUSUAL_KIND_SHARE = 0.1
_USES_OF_A_WORD = 5
_USES_OF_A_WELL_KNOWN_NAME = 40
_LEAST_SHARED_DESCRIPTION = 0.3
_WORD_SHAPED = re.compile("[A-Z]?[a-z]+")
_COINED = re.compile(r"[a-z][A-Z\d]|[A-Z]{2}[a-z]{2}")
_ACRONYM = re.compile("[A-Z]{2,4}")


@dataclass(frozen=True, slots=True)
class Evidence:
    snapshot: Snapshot
    link_kinds: LinkKinds
    bare_matches: bool

    def points(self, candidate: Candidate, namesakes: int, label: str, surroundings: Surroundings) -> float:
        name, tool = candidate.name, candidate.tool
        cited = cites(surroundings.addresses, tool)
        plain = is_plain(name, self.snapshot.word_counts)
        if not any(map(str.isalpha, name)) or (plain and name.islower() and not cited):
            return -math.inf
        crowding = min(len(self.snapshot.tools) / _CROWDED, 1.0)
        points = _name_points(candidate, namesakes, crowding) + _SHORT_LIST * (1 - crowding)
        # A source that mirrors another copies its description, and so is no second witness.
        points += _FURTHER_DESCRIPTION * max(len({entry.description for entry in tool} - {""}) - 1, 0)
        points += _WIDELY_CARRIED * (len({entry.source for entry in tool}) >= _MANY_SOURCES)
        if candidate.spelling == "exact" and _COINED.search(name):
            points += _COINED_SPELLING
        if cited:
            return points + _HOMEPAGE_CITED
        if self.bare_matches:
            points += crowding * (_BARE_WORD if _WORD_SHAPED.fullmatch(name) else _BARE_MATCH)
        shares, kinds = self.link_kinds[label], kinds_of(tool)
        if shares and kinds and max(shares.get(kind, 0.0) for kind in kinds) < _UNUSUAL_KIND_SHARE:
            points += _UNUSUAL_KIND
        if surroundings.has_own_address and any(entry.homepage for entry in tool):
            points += _OTHER_ADDRESS_GIVEN
        # Only a description can clear a name of being chance, so an entry that has none is taken at its word.
        if words := self._telling_words(tool):
            points += crowding * self._doubt(candidate, plain, namesakes) + _FULL_AGREEMENT * surroundings.agreement(
                words
            )
        return points

    def described_alike(self, first: Tool, second: Tool) -> bool:
        """Say whether two namesakes' descriptions share their telling words, or one gives the other's homepage."""
        for one, other in ((first, second), (second, first)):
            if cites(addresses_in(" ".join(entry.description for entry in one)), other):
                return True
        ours, theirs = self._telling_words(first), self._telling_words(second)
        shared = sum(weight for stem, weight in ours.items() if stem in theirs)
        return shared > _LEAST_SHARED_DESCRIPTION * min(sum(ours.values()), sum(theirs.values()))

    def _doubt(self, candidate: Candidate, plain: bool, namesakes: int) -> float:
        name, counts = candidate.name, self.snapshot.word_counts
        as_word = counts.get(name.lower(), 0)
        as_name = sum(counts.get(spelling, 0) for spelling in {name, name.title(), name.upper()} - {name.lower()})
        doubt = _BY_LENGTH.get(len(loose_key(name)), -0.25)
        # Descriptions write `bedtools` in lower case too, but a long name that several sources carry is no word.
        is_package = len(name) > max(_BY_LENGTH) and len({entry.source for entry in candidate.tool}) > 2
        if plain or (as_word >= max(_USES_OF_A_WORD, as_name) and not is_package):
            doubt = min(doubt, _PLAIN_WORD if plain else _RARER_WORD)
        # An acronym that many descriptions use is a term of the field, not the one tool that is called by it.
        elif as_name >= _USES_OF_A_WELL_KNOWN_NAME and not _ACRONYM.fullmatch(name):
            doubt = min(doubt + _WELL_KNOWN, 0.0)
        return doubt + _NAMESAKES * math.log2(namesakes)

    def _telling_words(self, tool: Tool) -> dict[str, float]:
        return telling_words(tool, self.snapshot.word_counts, len(self.snapshot.tools))


def _name_points(candidate: Candidate, namesakes: int, crowding: float) -> float:
    key = loose_key(candidate.name)
    titles = {loose_key(entry.name) for entry in candidate.tool}
    points = _SPELLING[candidate.spelling] + _TRIMMED * candidate.trimmed
    if candidate.spelling == "binary":
        return points + (0 if any(key.startswith(title) for title in titles) else _UNRELATED_BINARY * crowding)
    can_be_outweighed = namesakes > 1 or any(entry.description for entry in candidate.tool)
    if candidate.spelling != "near" and key not in titles and can_be_outweighed:
        points += _ONLY_AN_ALIAS
    return points + _OWNS_THE_ID * candidate.owns_the_id
