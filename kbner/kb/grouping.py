"""Which entries are the same tool.

A like name is never enough, and neither is a shared homepage or DOI: a suite's programs share both. Links are tried
from the strongest to the weakest, and one that would put two different names of one source into a group is refused,
because a source that lists both holds them to be different tools.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

from kbner.kb.cleaning import loose_key
from kbner.kb.entry import Entry

Link = tuple[int, int]

# Its names and descriptions are curated, so its entry stands for the group.
_LEADING_SOURCE = "biotools"
_DECORATION = re.compile(r"^\w+://|(?<![^/])www\.|(\.git|/index\.(html?|php)|/wiki|#readme|(?<!/)/)/*+$")
_PROJECT_PAGES = (
    (re.compile(r"bioconductor\.org/packages/(?:.*/)?([^/]+?)(?:\.html)?$"), r"bioconductor:\1"),
    (re.compile(r"[^/]*r-project\.org/(?:web/packages/|package=)([^/]+)"), r"cran:\1"),
    (re.compile(r"([^./]+)\.github\.io/([^/]+)$"), r"github.com/\1/\2"),
    (re.compile(r"([^./]+)\.(?:sourceforge\.(?:net|io)|sf\.net)$"), r"sourceforge.net/projects/\1"),
)


def group_entries(entries: Mapping[int, Entry]) -> dict[int, int]:
    """Map each entry's number to that of the entry that stands for its tool, whatever the entries' order."""
    numbers = sorted(entries, key=lambda n: (entries[n].source != _LEADING_SOURCE, entries[n].source, entries[n].id))
    ordered = [entries[number] for number in numbers]
    leader = list(range(len(ordered)))
    names_by_source: dict[int, dict[str, str]] = {}

    def find(index: int) -> int:
        while leader[index] != index:
            leader[index] = leader[leader[index]]
            index = leader[index]
        return index

    def names(root: int) -> dict[str, str]:
        return names_by_source.get(root) or {ordered[root].source: ordered[root].name.casefold()}

    for link in _links(ordered):
        first, second = sorted(map(find, link))
        ours, theirs = names(first), names(second)
        if first != second and all(ours.get(source, name) == name for source, name in theirs.items()):
            leader[second] = first
            names_by_source[first] = ours | theirs
    return {number: numbers[find(index)] for index, number in enumerate(numbers)}


def homepage_key(url: str) -> str:
    """Return a form that the usual spellings of one project's address share."""
    address = _DECORATION.sub("", url.casefold())
    for pattern, template in _PROJECT_PAGES:
        if found := pattern.match(address):
            return found.expand(template)
    return address


def _links(entries: list[Entry]) -> Iterator[Link]:
    keys = [loose_key(entry.name) for entry in entries]
    index_of = {(entry.source, entry.id): index for index, entry in enumerate(entries)}
    cited = [(i, index_of[ref]) for i, entry in enumerate(entries) for ref in entry.cross_references if ref in index_of]
    sharing: defaultdict[str, list[int]] = defaultdict(list)
    for index, entry in enumerate(entries):
        for mark in filter(None, (homepage_key(entry.homepage), *entry.dois)):
            sharing[mark].append(index)
    shared = [holders for holders in sharing.values() if len(holders) > 1]

    yield from ((a, b) for a, b in cited if entries[a].name.casefold() == entries[b].name.casefold())
    for holders in shared:
        first_with_key: dict[str, int] = {}
        yield from ((first_with_key.setdefault(keys[index], index), index) for index in holders)
    yield from ((a, b) for a, b in cited if keys[a] == keys[b])

    # Under different names, a reference counts only if it is one to one: many packages cite their suite.
    citers = Counter((entries[a].source, b) for a, b in cited)
    targets = Counter((a, entries[b].source) for a, b in cited)
    yield from ((a, b) for a, b in cited if citers[entries[a].source, b] == targets[a, entries[b].source] == 1)

    # So does a homepage or DOI, and then it takes two: Bowtie and Bowtie 2 share a site.
    exclusive = Counter(
        (holders[0], other)
        for holders in shared
        if len({entries[index].source for index in holders}) == len(holders)
        for other in holders[1:]
    )
    yield from ((a, b) for (a, b), marks in exclusive.items() if marks > 1)
