"""A paper's workflow card: its mentions gathered into things, each with what the relations say of it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from kbner.document import ZONE_ATTRIBUTE, Document, Link, Mention, Relation
from kbner.report.names import name_and_version
from kbner.report.roles import NAMED_ROLES, Roles

_BEFORE_A_VERSION = re.compile(r" ?[(\[,]? ?(?:v\.?|ver\.?|version|release)? ?", re.IGNORECASE)
_LONGEST_GAP_BEFORE_A_VERSION = 12
_LEAST_SURE_SCORE = 0.5

# For each mention's id, the mentions that are its details, by role.
Details = Mapping[str, Mapping[str, Sequence[Mention]]]


@dataclass(frozen=True, slots=True)
class Thing:
    """One tool, data set or the like, however often and under whatever names the paper mentions it."""

    role: str
    name: str
    aliases: tuple[str, ...]
    mentions: tuple[Mention, ...]
    links: tuple[Link, ...]
    details: Mapping[str, tuple[Mention, ...]]

    def said(self, role: str) -> list[str]:
        """Return the details of one role, such as the versions."""
        return [one_line(mention.text) for mention in self.details.get(role, ())]

    @property
    def score(self) -> float | None:
        return max((mention.score for mention in self.mentions if mention.score is not None), default=None)

    @property
    def unsure(self) -> bool:
        """Whether the model doubted every mention, and no version or citation bears it out."""
        doubted = self.score is not None and self.score < _LEAST_SURE_SCORE
        return doubted and not self.details.keys() & {"version", "citation"}


@dataclass(frozen=True, slots=True)
class WorkflowCard:
    """`things` are in the paper's order. `loose` are details, by role, that nothing ties to a thing."""

    document: Document
    things: tuple[Thing, ...]
    loose: Mapping[str, tuple[Mention, ...]]
    details: Details

    def of_role(self, *roles: str) -> list[Thing]:
        """Return the things of these roles, with the unsure ones last."""
        return sorted((thing for thing in self.things if thing.role in roles), key=lambda thing: thing.unsure)


def one_line(text: str) -> str:
    return " ".join(text.split())


def zone_of(mention: Mention) -> str:
    """Return the argumentative zones of a mention's sentence, with commas between, if a model has given it any."""
    return str(mention.attributes.get(ZONE_ATTRIBUTE, ""))


def workflow_card(document: Document, roles: Roles) -> WorkflowCard:
    mentions = sorted(document.mentions, key=lambda mention: (mention.start, -mention.end))
    labels = {mention.label for mention in mentions}
    role_of = {label: roles.of_label(label) for label in labels}
    detail_role_of = {label: roles.of_detail(label) for label in labels}
    relation_roles = {name: roles.of_relation(name) for name in {relation.type for relation in document.relations}}
    synonyms = [relation for relation in document.relations if relation_roles[relation.type] == "synonym"]

    by_id = {mention.id: mention for mention in mentions}
    details: defaultdict[str, defaultdict[str, list[Mention]]] = defaultdict(lambda: defaultdict(list))
    for relation in document.relations:
        if (role := relation_roles[relation.type]) and role != "synonym":
            details[relation.tail][role].append(by_id[relation.head])
    if not document.relations:
        versions = [mention for mention in mentions if detail_role_of[mention.label] == "version"]
        for name, version in _adjacent(document.text, [m for m in mentions if role_of[m.label]], versions):
            details[name.id]["version"].append(version)

    names = {mention.id: one_line(mention.text) for mention in mentions}
    for mention in mentions:
        if role_of[mention.label] in NAMED_ROLES:
            bare, within = name_and_version(mention)
            names[mention.id] = one_line(bare)
            if within and "version" not in details[mention.id]:
                details[mention.id]["version"].append(within)

    groups = _groups(mentions, names, role_of, synonyms)
    things = tuple(_thing(group, names, role_of, details) for group in groups if any(role_of[m.label] for m in group))
    placed = {
        detail.id
        for thing in things
        for mention in thing.mentions
        for found in details.get(mention.id, {}).values()
        for detail in found
    }
    loose = defaultdict(list)
    for mention in mentions:
        if (role := detail_role_of[mention.label]) and mention.id not in placed:
            loose[role].append(mention)
    return WorkflowCard(document, things, {role: _distinct(found) for role, found in loose.items()}, dict(details))


def _adjacent(text: str, names: Sequence[Mention], versions: Sequence[Mention]) -> list[tuple[Mention, Mention]]:
    """Pair each version with the name that it follows directly. With no relations, nothing else is safe to assume."""
    ending_at = {name.end: name for name in reversed(names)}
    pairs = []
    for version in versions:
        ends = range(version.start, version.start - _LONGEST_GAP_BEFORE_A_VERSION, -1)
        name = next((ending_at[end] for end in ends if end in ending_at), None)
        if name and _BEFORE_A_VERSION.fullmatch(text, name.end, version.start):
            pairs.append((name, version))
    return pairs


def _groups(
    mentions: Sequence[Mention],
    names: Mapping[str, str],
    role_of: Mapping[str, str | None],
    synonyms: Iterable[Relation],
) -> list[list[Mention]]:
    """Gather the mentions that share a name or their links, or that the paper says are synonyms."""
    leader = {mention.id: mention.id for mention in mentions}

    def find(id: str) -> str:
        while leader[id] != id:
            leader[id] = leader[leader[id]]
            id = leader[id]
        return id

    first_with: dict[object, str] = {}
    for mention in mentions:
        if role := role_of[mention.label]:
            for mark in filter(None, ((role, names[mention.id].casefold()), mention.links)):
                leader[find(mention.id)] = find(first_with.setdefault(mark, mention.id))
    links = {find(mention.id): mention.links for mention in mentions if mention.links}
    for relation in synonyms:
        head, tail = find(relation.head), find(relation.tail)
        # Two tools that the knowledge base tells apart stay apart, or one's version would be given to the other.
        if len({links.get(head, ()), links.get(tail, ())} - {()}) < 2:
            leader[head] = tail
            links[tail] = links.get(tail) or links.get(head, ())
    groups = defaultdict(list)
    for mention in mentions:
        groups[find(mention.id)].append(mention)
    return list(groups.values())


def _thing(
    group: Sequence[Mention], names: Mapping[str, str], role_of: Mapping[str, str | None], details: Details
) -> Thing:
    role = Counter(filter(None, (role_of[mention.label] for mention in group))).most_common(1)[0][0]
    name = Counter(names[mention.id] for mention in group).most_common(1)[0][0]
    spellings = dict.fromkeys(names[mention.id] for mention in _distinct(group))
    gathered: defaultdict[str, list[Mention]] = defaultdict(list)
    for mention in group:
        for detail_role, found in details.get(mention.id, {}).items():
            gathered[detail_role] += found
    return Thing(
        role,
        name,
        tuple(spelling for spelling in spellings if spelling.casefold() != name.casefold()),
        tuple(group),
        next((mention.links for mention in group if mention.links), ()),
        {detail_role: _distinct(found) for detail_role, found in gathered.items()},
    )


def _distinct(mentions: Iterable[Mention]) -> tuple[Mention, ...]:
    first: dict[str, Mention] = {}
    for mention in mentions:
        first.setdefault(one_line(mention.text).casefold(), mention)
    return tuple(first.values())
