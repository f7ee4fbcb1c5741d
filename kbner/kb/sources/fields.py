"""Reading JSON from registries: strict about a reply's envelope, lenient about one record's optional fields."""

from collections.abc import Iterable
from typing import Any, TypeVar

from kbner.kb.cleaning import find_doi
from kbner.kb.http import BadReply

T = TypeVar("T")


def required(document: Any, key: str, expected: type[T]) -> T:
    value = document.get(key) if isinstance(document, dict) else None
    if not isinstance(value, expected):
        raise BadReply(f"the reply has changed shape: it has no {expected.__name__} called {key!r}")
    return value


def not_empty(records: T) -> T:
    if not records:
        raise BadReply("the listing is empty")
    return records


def array(document: Any) -> list[Any]:
    if not isinstance(document, list):
        raise BadReply("the reply has changed shape: it is not an array")
    return document


def text(record: Any, *keys: str) -> str:
    """Return the first of the fields that holds some text."""
    if isinstance(record, dict):
        for key in keys:
            if isinstance(value := record.get(key), str) and (value := value.strip()):
                return value
    return ""


def items(record: Any, key: str) -> list[Any]:
    """Return a field as a list, whether it is absent, null, one value or several."""
    value = record.get(key) if isinstance(record, dict) else None
    return value if isinstance(value, list) else [value] if value else []


def texts(record: Any, key: str) -> list[str]:
    return [value for value in items(record, key) if isinstance(value, str)]


def split_identifiers(identifiers: Iterable[str]) -> tuple[tuple[str, ...], tuple[tuple[str, str], ...]]:
    """Sort prefixed identifiers, such as biotools:bwa and doi:10.1093/x, into DOIs and cross-references."""
    dois, references = [], []
    for identifier in identifiers:
        prefix, _, id = (part.strip() for part in identifier.partition(":"))
        prefix = prefix.lower().replace("bio.tools", "biotools")
        if doi := find_doi(identifier):
            dois.append(doi)
        elif id and not id.startswith("//"):
            references.append((prefix, id.lower() if prefix == "biotools" else id))
    return tuple(dois), tuple(references)
