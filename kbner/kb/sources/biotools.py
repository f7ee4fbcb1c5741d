"""bio.tools: a paged JSON API."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any
from urllib.parse import quote

from kbner.kb.cleaning import loose_key
from kbner.kb.entry import Entry, Kind, Name
from kbner.kb.http import BadReply, Reply, SourceError
from kbner.kb.sources.base import Listing, Source, Visit
from kbner.kb.sources.fields import items, not_empty, required, text, texts
from kbner.progress import log, progress

PAGE_SIZE = 100
SEARCH_DEPTH = 50_000  # the server fails on results past this one
OVERLAP = timedelta(hours=1)  # for clocks that disagree, and an index that lags behind edits

_KINDS: dict[str, Kind] = {
    "Command-line tool": "command-line tool",
    "Script": "command-line tool",
    "Suite": "command-line tool",
    "Library": "library",
    "Plug-in": "library",
    "Workflow": "workflow",
    "Database portal": "database",
    "Ontology": "database",
    "SPARQL endpoint": "database",
    "Web application": "web tool",
    "Web service": "web tool",
    "Web API": "web tool",
    "Bioinformatics portal": "web tool",
    "Desktop application": "desktop application",
    "Workbench": "desktop application",
}
_BRACKETED = re.compile(r"(.+?) \(([^()]+)\)")
_SUBTITLED = re.compile(r"(\S+?)(?: ?:| [-–]) (\S+ .+)")
_VERSIONED = re.compile(r"(.+?) v?\d{1,2}(?:\.\d+)*(?: beta)?")
_BIOCONDA_PAGE = re.compile(r"(?:/bioconda|bioconda\.github\.io/recipes)/(?!bioconda-)([\w.-]+)(?:/README\.html.*|/?)$")


@dataclass(frozen=True, slots=True)
class _Page:
    count: int
    entries: list[Entry]
    updates: list[datetime]
    is_last: bool


def fetch_entries(visit: Visit) -> Listing:
    if "mark" in visit.state and (changed := _fetch_changed(visit)) is not None:
        return Listing(changed, complete=False)
    return Listing(_fetch_all(visit))


def _fetch_changed(visit: Visit) -> list[Entry] | None:
    """Return what was edited since the high-water mark, or None if the replies do not add up."""
    mark, began = datetime.fromisoformat(visit.state["mark"]), datetime.now(UTC)
    entries: list[Entry] = []
    newest, count, size = mark, 0, 0
    for number, page in enumerate(_pages(visit, "lastUpdate", "desc"), 1):
        entries += page.entries
        size = size or len(page.entries)
        # A short page hides edits, and the mark would move past them.
        if len(entries) != (page.count if page.is_last else number * size):
            return None
        newest, count = max([newest, *page.updates]), page.count
        if not page.updates or page.updates != sorted(page.updates, reverse=True):
            return None
        if page.updates[-1] < mark - OVERLAP:
            break
    known = len({*visit.known_ids, *(entry.id for entry in entries)}) + visit.state["surplus"]
    # A few removals can wait for the next full listing. Entries that were missed, or many removals, cannot.
    if not 0.95 * known <= count <= known:
        log.info("biotools: the server counts %s tools and %s are known, so all are listed", f"{count:,}", f"{known:,}")
        return None
    visit.state["mark"] = min(newest, began).isoformat()
    return entries


def _fetch_all(visit: Visit) -> list[Entry]:
    """List by date of addition, which edits do not move; if that comes up short, list again from the other end."""
    began = datetime.now(UTC)
    found: dict[str, set[Entry]] = {}
    updates: list[datetime] = []
    repeats: list[Counter[str]] = []
    for order in ("asc", "desc"):
        rows: Counter[str] = Counter()
        count = 0
        for page in _pages(visit, "additionDate", order):
            # The highest count, because a removal on the way shifts a record onto a page already read.
            count = max(count, page.count)
            updates += page.updates
            for entry in page.entries:
                rows[entry.id] += 1
                found.setdefault(entry.id, set()).add(entry)
            if repeats and len(found) >= count:
                break
        repeats.append(rows - Counter(set(rows)))
        # An id repeated in both directions is listed twice. One repeated in only one has pushed another out.
        surplus = (repeats[0] & repeats[1]).total() if len(repeats) == 2 else 0
        if len(found) + surplus >= count:
            if updates:
                visit.state.update(mark=min(max(updates), began).isoformat(), surplus=surplus)
            return [entry for versions in found.values() for entry in versions]
    raise SourceError(f"the server counts {count:,} tools but lists only {len(found):,}")


def _pages(visit: Visit, sort: str, order: str) -> Iterator[_Page]:
    def fetch(number: int) -> _Page:
        # The reply's own `next` link loses the format and the order, so pages are counted here.
        params: dict[str, str | int] = {"format": "json", "per_page": PAGE_SIZE, "sort": sort, "ord": order}
        return visit.client.get(f"{visit.urls['biotools']}/api/tool/", _read_page, params=params | {"page": number})

    page = fetch(1)
    size = len(page.entries)  # older servers ignore per_page
    seen: set[str] = set()
    with progress("bio.tools", page.count) as advance:
        for number in visit.page_numbers():
            if number > 1:
                page = fetch(number)
            yield page
            advance(len(page.entries))
            if page.is_last or (number + 1) * size > SEARCH_DEPTH:
                return
            if seen.issuperset(ids := [entry.id for entry in page.entries]):
                raise SourceError(f"the paging never ends: page {number} repeats earlier ones")
            seen.update(ids)


def _read_page(reply: Reply) -> _Page:
    document = reply.json()
    records = not_empty(required(document, "list", list))
    entries = [_entry(record) for record in records]
    if not any(entry.id for entry in entries):
        raise BadReply("the reply has changed shape: its records have no 'biotoolsID'")
    updates = [moment for record in records if (moment := _last_update(record))]
    return _Page(required(document, "count", int), entries, updates, is_last=not document.get("next"))


def _last_update(record: Any) -> datetime | None:
    try:
        moment = datetime.fromisoformat(text(record, "lastUpdate"))
    except ValueError:
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _entry(record: Any) -> Entry:
    # `credit` is never read: it holds personal e-mail addresses.
    id = text(record, "biotoolsID").lower()
    links = [text(link, "url") for key in ("link", "download") for link in items(record, key)]
    other_ids = [(text(other, "type").lower(), text(other, "value")) for other in items(record, "otherID")]
    return Entry(
        source="biotools",
        id=id,
        names=names_in_title(text(record, "name"), id),
        kinds=tuple(_KINDS.get(tool_type, "other") for tool_type in texts(record, "toolType")),
        description=text(record, "description"),
        homepage=text(record, "homepage"),
        url=f"https://bio.tools/{quote(id, errors='replace')}",
        dois=(
            *(text(paper, "doi") for paper in items(record, "publication")),
            *(value for scheme, value in other_ids if scheme == "doi"),
        ),
        cross_references=(
            *(("bioconda", found[1].lower()) for link in links if (found := _BIOCONDA_PAGE.search(link))),
            *((scheme, value) for scheme, value in other_ids if scheme != "doi"),
        ),
    )


def names_in_title(title: str, id: str) -> tuple[Name, ...]:
    """Return what papers call a tool whose title may carry an acronym, a provider, a subtitle or a version."""
    main, aliases = title, []
    if found := _BRACKETED.fullmatch(title):
        main, inside = found.groups()
        # "Kyoto encyclopedia of genes and genomes (KEGG)" has two names; "ClustalW (EBI)" has one.
        if loose_key(inside) == loose_key(id) or _abbreviates(inside, main) or _abbreviates(main, inside):
            aliases.append(inside)
    elif (found := _SUBTITLED.fullmatch(title)) and loose_key(found[1]) == loose_key(id):
        main = found[1]
        if _abbreviates(main, found[2]):
            aliases.append(found[2])
    if found := _VERSIONED.fullmatch(main):
        aliases.append(found[1])
    return (Name(main), *(Name(alias, "alias") for alias in aliases))


def _abbreviates(short: str, long: str) -> bool:
    """Tell whether the letters of `short` appear in order in `long`, from the start of one of its words."""
    letters = loose_key(short)
    if not letters or " " not in long or 2 * len(letters) > len(long):
        return False
    start = re.search(rf"\b{re.escape(letters[0])}", long.casefold())
    rest = iter(long.casefold()[start.start() :] if start else "")
    return all(letter in rest for letter in letters)


source = Source("biotools", {"biotools": "https://bio.tools"}, fetch_entries)
