"""The SSH Open Marketplace, which includes TAPoR: tools for the social sciences and humanities."""

from typing import Any

from kbner.kb.entry import Entry, Name
from kbner.kb.http import Reply, SourceError
from kbner.kb.sources.base import Listing, Source, Visit
from kbner.kb.sources.fields import items, not_empty, required, split_identifiers, text, texts
from kbner.progress import track

PAGE_SIZE = 100  # more is an error


def fetch_entries(visit: Visit) -> Listing:
    found: dict[str, Entry] = {}
    expected = 0
    for number in track(visit.page_numbers(), "SSH Open Marketplace pages"):
        params = {"page": number, "perpage": PAGE_SIZE}
        hits, pages, entries = visit.client.get(f"{visit.urls['sshomp']}/api/tools-services", _read_page, params=params)
        expected, known = max(expected, hits), len(found)
        found |= {entry.id: entry for entry in entries}
        if number >= pages or len(found) == known:
            break
    if len(found) < expected:
        raise SourceError(f"the server counts {expected:,} tools but lists only {len(found):,}")
    return Listing(found.values())


def _read_page(reply: Reply) -> tuple[int, int, list[Entry]]:
    document = reply.json()
    entries = [_entry(record) for record in not_empty(required(document, "tools", list))]
    return required(document, "hits", int), required(document, "pages", int), entries


def _entry(record: Any) -> Entry:
    id = text(record, "persistentId")
    dois, references = split_identifiers(
        f"{text(service, 'code')}:{text(external, 'identifier')}"
        for external in items(record, "externalIds")
        for service in items(external, "identifierService")
    )
    from_tapor = any(text(origin, "label") == "TAPoR" for origin in items(record, "source"))
    return Entry(
        source="sshomp",
        id=id,
        names=(Name(text(record, "label")),),
        description=text(record, "description"),
        homepage=next(iter(texts(record, "accessibleAt")), ""),
        url=f"https://marketplace.sshopencloud.eu/tool-or-service/{id}",
        dois=dois,
        cross_references=(*references, *([("tapor", text(record, "sourceItemId"))] if from_tapor else [])),
    )


source = Source("sshomp", {"sshomp": "https://marketplace-api.sshopencloud.eu"}, fetch_entries)
