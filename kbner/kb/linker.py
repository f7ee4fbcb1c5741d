"""Linking mentions to knowledge-base entries. A wrong link is worse than none, so doubt leaves a mention unlinked."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from kbner.document import Document, Link, Mention
from kbner.kb.cleaning import MAX_NAME_LENGTH, clean_text, loose_key
from kbner.kb.entry import Entry
from kbner.kb.link_context import Paper
from kbner.kb.link_evidence import Evidence, evidence_for
from kbner.kb.link_kinds import LinkKinds
from kbner.kb.snapshot import Snapshot

# A link needs more than no points, and this lead over every other tool of its name.
_LEAD = 0.75
# A paper that plainly uses some of a knowledge base's tools is in its field, where its other names are no accident.
_FIRM = 1.5
_FOR_EACH_FIRM_NAME = 0.25
_MOST_FOR_FIRM_NAMES = 1.25
# A version with a full stop in it does not count: BLAST 2.2 is not the package blast2.
_NUMBER_RIGHT_AFTER = re.compile(r"[ \xa0]([2-9])(?![^\W_]|[.,]\d)")
_REMEMBERED_NAMES = 4096

_Ranking = list[tuple[float, Evidence]]


@dataclass(frozen=True, slots=True)
class Linker:
    """With `bare_matches`, mentions are only words that match a name, which no model or person has marked."""

    snapshot: Snapshot
    link_kinds: LinkKinds
    bare_matches: bool = False

    def link(self, document: Document) -> Document:
        """Return the document with links on its mentions. Within it, one name under one label is one thing."""
        namesakes = defaultdict(list)
        for mention in document.mentions:
            if mention.label in self.link_kinds and len(mention.text) <= MAX_NAME_LENGTH:
                name = clean_text(mention.text)
                if not self._may_be_a_successor(name, document.text, mention.end):
                    namesakes[mention.label, name].append(mention)
        paper = Paper(f"{document.mined_text}\n{document.title}")
        rankings = {key: self._rank(*key, mentions, paper) for key, mentions in namesakes.items()}
        leaders = [ranking[0] for ranking in rankings.values() if ranking]
        firm = {loose_key(best.candidate.name) for points, best in leaders if points > _FIRM}
        links: dict[str, tuple[Link, ...]] = {}
        for key, ranking in rankings.items():
            if ranking:
                others = len(firm) - (loose_key(ranking[0][1].candidate.name) in firm)
                chosen = _choose(ranking, min(others * _FOR_EACH_FIRM_NAME, _MOST_FOR_FIRM_NAMES))
                links |= {mention.id: chosen for mention in namesakes[key]}
        mentions = (m if m.links == (new := links.get(m.id, ())) else replace(m, links=new) for m in document.mentions)
        return replace(document, mentions=tuple(mentions))

    def _may_be_a_successor(self, name: str, text: str, end: int) -> bool:
        """Say whether a number after the name makes it another tool's, as "QIIME 2" is not the entry QIIME."""
        if not (name[-1:].isalpha() and (number := _NUMBER_RIGHT_AFTER.match(text, end))):
            return False
        numbered = (case.candidate for case in self._cases(name + number[1]))
        tools = (each.tool for each in numbered if not each.trimmed and each.spelling not in ("binary", "near"))
        return any(all(loose_key(entry.name) != loose_key(name) for entry in tool) for tool in tools)

    def _cases(self, name: str) -> list[Evidence]:
        return self.snapshot.remembering(evidence_for, most=_REMEMBERED_NAMES)(name)

    def _rank(self, label: str, name: str, mentions: Sequence[Mention], paper: Paper) -> _Ranking:
        if not (cases := self._cases(name)):
            return []
        surroundings = paper.around([(mention.start, mention.end) for mention in mentions])
        certainty = 0.0 if self.bare_matches else max(1.0 if m.score is None else m.score for m in mentions)
        scored = [(case.points(surroundings, self.link_kinds[label], certainty), case) for case in cases]
        return sorted(scored, key=lambda pair: -pair[0])


def _choose(ranking: _Ranking, for_the_field: float) -> tuple[Link, ...]:
    best_points, best = ranking[0]
    if best_points + (0 if best.candidate.spelling == "near" else for_the_field) <= 0:
        return ()
    entries = best.candidate.tool
    with_the_id = {source for _, each in ranking if each.candidate.owns_the_id for source in each.sources}
    for points, rival in ranking[1:]:
        # A source that lists both holds them to be two tools. Otherwise the rival may be another record of this one,
        # unless it is a wrapper, such as python-x, beside which its source has an x.
        may_be_the_same = rival.sources.isdisjoint(best.sources) and (
            rival.candidate.owns_the_id or rival.sources.isdisjoint(with_the_id)
        )
        if may_be_the_same and best.described_like(rival):
            entries += rival.candidate.tool
        elif best_points - points < _LEAD:
            return ()
    return _one_per_source(entries, best.candidate.name)


def _one_per_source(entries: Sequence[Entry], name: str) -> tuple[Link, ...]:
    """Keep each source's entry whose id is most like the name. Sources that write names as papers do come first."""
    key = loose_key(name)
    chosen: dict[str, Entry] = {}
    for entry in sorted(entries, key=lambda entry: (loose_key(entry.id) != key, loose_key(entry.name) != key)):
        chosen.setdefault(entry.source, entry)
    ordered = sorted(chosen.values(), key=lambda entry: (entry.name.islower(), entry.source))
    return tuple(Link(entry.source, entry.id, entry.url or entry.homepage) for entry in ordered)
