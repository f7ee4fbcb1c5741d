"""The evidence that a mention is one particular tool, in points. The weights were set on SoMeSci's train split."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from kbner.kb.cleaning import loose_key
from kbner.kb.link_context import Surroundings, addresses_in, cites, homes_of, telling_words
from kbner.kb.link_kinds import kinds_of
from kbner.kb.plain_words import is_plain
from kbner.kb.snapshot import Snapshot
from kbner.kb.tool_index import Candidate, Spelling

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
# A version after the name of a package that other tools' descriptions mention. Alone it says nothing: SAS has versions.
_KNOWN_PACKAGE_WITH_VERSION = 1.5
_NAMES_A_MEASURE = -2.0
_UNUSUAL_KIND = -1.0
# The doubt that a match is chance: by the name's length, if it is a word, and each time that its namesakes double.
_BY_LENGTH = {1: -2.5, 2: -2.75, 3: -2.75, 4: -2.75, 5: -2.25, 6: -1.75, 7: -1.0}
_PLAIN_WORD = -3.0
_RARER_WORD = -2.5
_NAMESAKES = -0.6
# And as far as nobody is sure that the words name anything at all.
_BARE_MATCH = -0.75
_BARE_WORD = -2.0

# At this many tools, most short names are taken by something. In a short list, a match is hardly ever chance.
_CROWDED = 10_000
_SHORT_LIST = 1.0
_UNUSUAL_KIND_SHARE = 0.1
_SOURCES_OF_A_PACKAGE = 3
_USES_OF_A_KNOWN_NAME = 4
_USES_OF_A_WORD = 5
_USES_OF_A_WELL_KNOWN_NAME = 40
_LEAST_SHARED_DESCRIPTION = 0.3
_WORD_SHAPED = re.compile("[A-Z]?[a-z]+")
_COINED = re.compile(r"[a-z][A-Z\d]|[A-Z]{2}[a-z]{2}")
_ACRONYM = re.compile("[A-Z]{2,4}")


@dataclass(frozen=True)
class Evidence:
    """The case for one of a name's `namesakes`. What does not depend on the text is worked out once."""

    snapshot: Snapshot
    candidate: Candidate
    namesakes: int

    def points(self, surroundings: Surroundings, kind_shares: Mapping[str, float], certainty: float) -> float:
        """`certainty`, from 0 to 1, is how sure whoever found the mention was that it is a name."""
        name, tool, crowding = self.candidate.name, self.candidate.tool, self._crowding
        cited = bool(surroundings.addresses) and cites(surroundings.addresses, self._homes)
        if not any(map(str.isalpha, name)) or (self._plain and name.islower() and not cited):
            return -math.inf
        points = self._standing
        if cited:
            return points + _HOMEPAGE_CITED
        points += (1 - certainty) * crowding * (_BARE_WORD if _WORD_SHAPED.fullmatch(name) else _BARE_MATCH)
        if surroundings.has_version and len(self.sources) >= _SOURCES_OF_A_PACKAGE:
            points += _KNOWN_PACKAGE_WITH_VERSION * (self._uses_as_a_name >= _USES_OF_A_KNOWN_NAME)
        points += _NAMES_A_MEASURE * crowding * surroundings.names_a_measure
        kinds = self._kinds
        if kind_shares and kinds and max(kind_shares.get(kind, 0.0) for kind in kinds) < _UNUSUAL_KIND_SHARE:
            points += _UNUSUAL_KIND
        if surroundings.has_own_address and any(entry.homepage for entry in tool):
            points += _OTHER_ADDRESS_GIVEN
        # Only a description can clear a name of being chance, so an entry that has none is taken at its word.
        if words := self._telling_words:
            points += crowding * self._doubt + _FULL_AGREEMENT * surroundings.agreement(words)
        return points

    def described_like(self, rival: "Evidence") -> bool:
        """Say whether two namesakes' descriptions share their telling words, or one gives the other's homepage."""
        if any(one._addresses and cites(one._addresses, other._homes) for one, other in ((self, rival), (rival, self))):
            return True
        ours, theirs = self._telling_words, rival._telling_words
        shared = sum(weight for stem, weight in ours.items() if stem in theirs)
        return shared > _LEAST_SHARED_DESCRIPTION * min(sum(ours.values()), sum(theirs.values()))

    @cached_property
    def sources(self) -> set[str]:
        return {entry.source for entry in self.candidate.tool}

    @cached_property
    def _crowding(self) -> float:
        return min(len(self.snapshot.tools) / _CROWDED, 1.0)

    @cached_property
    def _plain(self) -> bool:
        return is_plain(self.candidate.name, self.snapshot.word_counts)

    @cached_property
    def _kinds(self) -> set[str]:
        return kinds_of(self.candidate.tool)

    @cached_property
    def _homes(self) -> set[str]:
        return homes_of(self.candidate.tool)

    @cached_property
    def _addresses(self) -> set[str]:
        return addresses_in(" ".join(entry.description for entry in self.candidate.tool))

    @cached_property
    def _telling_words(self) -> dict[str, float]:
        return telling_words(self.candidate.tool, self.snapshot.word_counts, len(self.snapshot.tools))

    @cached_property
    def _standing(self) -> float:
        candidate, crowding = self.candidate, self._crowding
        points = _name_points(candidate, self.namesakes, crowding) + _SHORT_LIST * (1 - crowding)
        # A source that mirrors another copies its description, and so is no second witness.
        points += _FURTHER_DESCRIPTION * max(len({entry.description for entry in candidate.tool} - {""}) - 1, 0)
        points += _WIDELY_CARRIED * (len(self.sources) >= _MANY_SOURCES)
        if candidate.spelling == "exact" and _COINED.search(candidate.name):
            points += _COINED_SPELLING
        return points

    @cached_property
    def _uses_as_a_name(self) -> int:
        name, counts = self.candidate.name, self.snapshot.word_counts
        return sum(counts.get(spelling, 0) for spelling in {name, name.title(), name.upper()} - {name.lower()})

    @cached_property
    def _doubt(self) -> float:
        name, plain = self.candidate.name, self._plain
        as_word, as_name = self.snapshot.word_counts.get(name.lower(), 0), self._uses_as_a_name
        doubt = _BY_LENGTH.get(len(loose_key(name)), -0.25)
        # Descriptions write `bedtools` in lower case too, but a long name that several sources carry is no word.
        is_package = len(name) > max(_BY_LENGTH) and len(self.sources) >= _SOURCES_OF_A_PACKAGE
        if plain or (as_word >= max(_USES_OF_A_WORD, as_name) and not is_package):
            doubt = min(doubt, _PLAIN_WORD if plain else _RARER_WORD)
        # An acronym that many descriptions use is a term of the field, not the one tool that is called by it.
        elif as_name >= _USES_OF_A_WELL_KNOWN_NAME and not _ACRONYM.fullmatch(name):
            doubt = min(doubt + _WELL_KNOWN, 0.0)
        return doubt + _NAMESAKES * math.log2(self.namesakes)


def evidence_for(snapshot: Snapshot, name: str) -> list[Evidence]:
    """Return the case for each tool that a name may stand for."""
    tools = snapshot.tools
    candidates = tools.named(name) or tools.with_subcommand(name) or tools.misspelt(name)
    return [Evidence(snapshot, candidate, len(candidates)) for candidate in candidates]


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
