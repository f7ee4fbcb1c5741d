"""Bioweb, at the Institut Pasteur. Its API is undocumented, so nothing is required of a package but its name."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from kbner.kb.entry import Entry, Name
from kbner.kb.http import Reply, SourceError
from kbner.kb.sources.base import UNCHANGED, Listing, Source, Visit
from kbner.kb.sources.fields import array, not_empty, text
from kbner.kb.sources.packages import is_command, package_kinds
from kbner.progress import log, track


def fetch_entries(visit: Visit) -> Listing:
    url = f"{visit.urls['bioweb']}/api/packages"
    try:
        entries = visit.get_if_changed(f"{url}?search=", lambda reply: not_empty(_read_packages(reply)))
    except SourceError as refusal:
        log.info("bioweb: %s; asking topic by topic", refusal)
        try:
            entries = not_empty(_fetch_by_topic(visit, url))
        except SourceError as error:
            raise SourceError(f"{refusal}; and by topic, {error}") from error
        # A package with no topic cannot be reached this way, so its absence proves nothing.
        return Listing(entries, complete=False)
    return UNCHANGED if entries is None else Listing(entries)


def _fetch_by_topic(visit: Visit, url: str) -> list[Entry]:
    topics = visit.client.get(
        f"{visit.urls['bioweb']}/api/packageTopics",
        lambda reply: not_empty([id for topic in array(reply.json()) if (id := text(topic, "_id"))]),
    )
    return [
        entry
        for topic, _ in zip(track(topics, "Bioweb topics"), visit.page_numbers(), strict=False)
        for entry in visit.client.get(url, _read_packages, params={"search": "", "topicId": topic})
    ]


def _read_packages(reply: Reply) -> list[Entry]:
    # Databanks share the collection.
    return [_entry(record) for record in array(reply.json()) if not text(record, "_id").startswith("bank@")]


def _entry(record: Any) -> Entry:
    name, description = text(record, "name"), text(record, "description")
    programs = (_command(value) for value in _strings(record) if value.startswith("prog@"))
    return Entry(
        source="bioweb",
        id=name,
        names=(Name(name), *(Name(command, "binary") for command in programs if is_command(command))),
        kinds=package_kinds(name, description),
        description=description,
        homepage=text(record, "home", "homepage"),
        url=f"https://bioweb.pasteur.fr/packages/pack@{quote(name, errors='replace')}",
    )


def _command(program_id: str) -> str:
    """Read prog@package@version@command, where the version or both may be missing and sub-commands may follow."""
    return program_id.split("@")[:4][-1]


def _strings(record: Any) -> Iterator[str]:
    pending = [record]
    while pending:
        value = pending.pop()
        if isinstance(value, str):
            yield value
        elif isinstance(value, dict):
            pending += [*value, *value.values()]
        elif isinstance(value, list):
            pending += value


source = Source("bioweb", {"bioweb": "https://bioweb.pasteur.fr"}, fetch_entries)
