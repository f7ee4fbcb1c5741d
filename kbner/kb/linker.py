"""Linking mentions to knowledge-base entries. A wrong link is worse than none, so doubt leaves a mention unlinked."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from kbner.document import Document, Link, Mention
from kbner.kb.cleaning import MAX_NAME_LENGTH, clean_text, loose_key
from kbner.kb.entry import Entry
from kbner.kb.link_context import Paper
from kbner.kb.link_evidence import Evidence
from kbner.kb.link_kinds import LinkKinds
from kbner.kb.snapshot import Snapshot
from kbner.kb.tool_index import Candidate

# A link needs more than no points, and this lead over every other tool of its name.
_LEAD = 0.75
# A paper that plainly uses some of a knowledge base's tools is in its field, where its other names are no accident.
_FIRM = 1.5
_FOR_EACH_FIRM_NAME = 0.25
_MOST_FOR_FIRM_NAMES = 1.25

_Ranking = list[tuple[float, Candidate]]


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
                namesakes[mention.label, clean_text(mention.text)].append(mention)
        evidence = Evidence(self.snapshot, self.link_kinds, self.bare_matches)
        paper = Paper(f"{document.mined_text}\n{document.title}")
        rankings = {key: self._rank(*key, mentions, paper, evidence) for key, mentions in namesakes.items()}
        firm = {loose_key(best.name) for ranking in rankings.values() for points, best in ranking[:1] if points > _FIRM}
        links: dict[str, tuple[Link, ...]] = {}
        for key, ranking in rankings.items():
            if ranking:
                others = len(firm) - (loose_key(ranking[0][1].name) in firm)
                chosen = _choose(ranking, min(others * _FOR_EACH_FIRM_NAME, _MOST_FOR_FIRM_NAMES), evidence)
                links |= {mention.id: chosen for mention in namesakes[key]}
        return replace(document, mentions=tuple(replace(m, links=links.get(m.id, ())) for m in document.mentions))

    def _rank(self, label: str, name: str, mentions: Sequence[Mention], paper: Paper, evidence: Evidence) -> _Ranking:
        tools = self.snapshot.tools
        candidates = tools.named(name) or tools.with_subcommand(name) or tools.misspelt(name)
        if not candidates:
            return []
        surroundings = paper.around([(mention.start, mention.end) for mention in mentions])
        scored = [(evidence.points(each, len(candidates), label, surroundings), each) for each in candidates]
        return sorted(scored, key=lambda pair: -pair[0])


def _choose(ranking: _Ranking, for_the_field: float, evidence: Evidence) -> tuple[Link, ...]:
    best_points, best = ranking[0]
    if best_points + (0 if best.spelling == "near" else for_the_field) <= 0:
        return ()
    entries = best.tool
    with_the_id = {entry.source for _, each in ranking if each.owns_the_id for entry in each.tool}
    for points, rival in ranking[1:]:
        sources = {entry.source for entry in rival.tool}
        # A source that lists both holds them to be two tools. Otherwise the rival may be another record of this one,
        # unless it is a wrapper, such as python-x, beside which its source has an x.
        may_be_the_same = sources.isdisjoint(entry.source for entry in best.tool) and (
            rival.owns_the_id or sources.isdisjoint(with_the_id)
        )
        if may_be_the_same and evidence.described_alike(best.tool, rival.tool):
            entries += rival.tool
        elif best_points - points < _LEAD:
            return ()
    return _one_per_source(entries, best.name)


def _one_per_source(entries: Sequence[Entry], name: str) -> tuple[Link, ...]:
    """Keep each source's entry whose id is most like the name. Sources that write names as papers do come first."""
    key = loose_key(name)
    chosen: dict[str, Entry] = {}
    for entry in sorted(entries, key=lambda entry: (loose_key(entry.id) != key, loose_key(entry.name) != key)):
        chosen.setdefault(entry.source, entry)
    ordered = sorted(chosen.values(), key=lambda entry: (entry.name.islower(), entry.source))
    return tuple(Link(entry.source, entry.id, entry.url or entry.homepage) for entry in ordered)
