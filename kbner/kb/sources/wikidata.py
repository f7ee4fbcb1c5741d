"""Wikidata: the instances of some classes, one SPARQL query a class."""

import re
from functools import partial
from typing import Any

from kbner.kb.entry import Entry, Kind, Name
from kbner.kb.http import Reply, SourceError
from kbner.kb.sources.base import Listing, Source, Visit
from kbner.kb.sources.fields import not_empty, required, text
from kbner.progress import log, track

# Free software, open-source software, software library, programming language. Software as a whole (Q7397) takes in
# video games and does not fit in the service's one minute.
_DEFAULT_CLASSES: dict[str, tuple[Kind, ...]] = {"Q341": (), "Q1130645": (), "Q188860": ("library",), "Q9143": ()}

_QUERY = """
SELECT ?item (MIN(?english) AS ?label) (MIN(?anyLanguage) AS ?defaultLabel) (MIN(?about) AS ?description)
    (MIN(STR(?website)) AS ?site) (MIN(STR(?code)) AS ?repository)
    (GROUP_CONCAT(DISTINCT ?alias; separator="\\n") AS ?aliases)
WHERE {
    ?item wdt:P31/wdt:P279* wd:%s .
    OPTIONAL { ?item rdfs:label ?english FILTER (LANG(?english) = "en") }
    OPTIONAL { ?item rdfs:label ?anyLanguage FILTER (LANG(?anyLanguage) = "mul") }
    FILTER (BOUND(?english) || BOUND(?anyLanguage))
    OPTIONAL { ?item skos:altLabel ?alias FILTER (LANG(?alias) IN ("en", "mul")) }
    OPTIONAL { ?item schema:description ?about FILTER (LANG(?about) = "en") }
    OPTIONAL { ?item wdt:P856 ?website }
    OPTIONAL { ?item wdt:P1324 ?code }
}
GROUP BY ?item
"""


def fetch_entries(visit: Visit) -> Listing:
    classes = visit.settings["wikidata.classes"].replace(",", " ").upper().split()
    if not classes or not all(re.fullmatch(r"Q\d+", item) for item in classes):
        raise SourceError("wikidata.classes must be item ids with commas between them, as in Q341,Q9143")
    headers = {"Accept": "application/sparql-results+json"}
    if contact := visit.settings["wikidata.contact"]:
        headers["User-Agent"] = f"{visit.client.user_agent} {contact.encode('ascii', 'replace').decode()}"
    else:
        log.warning("wikidata: the service asks for a contact; give yours with --set wikidata.contact=ADDRESS")
    entries: list[Entry] = []
    for item in track(classes, "Wikidata classes"):
        read = partial(_read_results, kinds=_DEFAULT_CLASSES.get(item, ()))
        params = {"query": _QUERY % item}
        entries += visit.client.get(f"{visit.urls['wikidata']}/sparql", read, params=params, headers=headers)
    return Listing(entries)


def _read_results(reply: Reply, *, kinds: tuple[Kind, ...]) -> list[Entry]:
    rows = not_empty(required(required(reply.json(), "results", dict), "bindings", list))
    return [_entry(row if isinstance(row, dict) else {}, kinds) for row in rows]


def _entry(row: dict[str, Any], kinds: tuple[Kind, ...]) -> Entry:
    values = {variable: text(cell, "value") for variable, cell in row.items()}
    id = text(values, "item").rpartition("/")[2]
    aliases = [text(values, "defaultLabel"), *text(values, "aliases").split("\n")]
    return Entry(
        source="wikidata",
        id=id,
        names=(Name(text(values, "label", "defaultLabel")), *(Name(alias, "alias") for alias in aliases)),
        kinds=kinds,
        description=text(values, "description"),
        homepage=text(values, "site", "repository"),
        url=f"https://www.wikidata.org/wiki/{id}",
    )


source = Source(
    "wikidata",
    {"wikidata": "https://query.wikidata.org"},
    fetch_entries,
    settings={"wikidata.classes": ",".join(_DEFAULT_CLASSES), "wikidata.contact": ""},
)
