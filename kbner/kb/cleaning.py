"""The one form in which names, DOIs and entries are stored and compared."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache
from urllib.parse import unquote

from kbner.kb.entry import Entry, Name

MAX_NAME_LENGTH = 500

# Control characters, lone surrogates (SQLite refuses them), soft hyphens, zero-width spaces and direction overrides.
_INVISIBLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\xad\u200b\u202a-\u202e\u2060\ufeff]")
# "+" and "#" stay, because they are all that tells C from C++ and C#.
_NOT_IN_KEY = re.compile(r"[^\w+#]|_")
_DOI = re.compile(r"\b10\.\d{4,9}/\S+")
_TYPE_ORDER = {"name": 0, "alias": 1, "binary": 2}


def clean_text(text: str) -> str:
    """Return `text` on one line, with single spaces and nothing invisible."""
    text = " ".join(text.split())
    if not text.isprintable():
        text = " ".join(_INVISIBLE.sub("", text).split())
    return unicodedata.normalize("NFC", text)


@lru_cache(8192)
def loose_key(name: str) -> str:
    """Return what is left of a name without case, spaces and punctuation. Different tools can share a key."""
    return _NOT_IN_KEY.sub("", unicodedata.normalize("NFKC", name).casefold())


def is_name(text: str) -> bool:
    return len(text) <= MAX_NAME_LENGTH and any(map(str.isalnum, text))


def find_doi(text: str) -> str:
    """Return the DOI in a bare, prefixed or linked form, in lower case; empty if there is none."""
    found = _DOI.search(clean_text(unquote(text)))
    return found[0].rstrip(".,;").lower() if found else ""


def tidy(entry: Entry) -> Entry:
    """Return `entry` cleaned, sorted and without repeats, so that equal content compares equal."""
    references = ((clean_text(source), clean_text(id)) for source, id in entry.cross_references)
    return Entry(
        source=entry.source,
        id=clean_text(entry.id),
        names=_tidy_names(entry.names),
        kinds=_sorted_set(map(clean_text, entry.kinds)),
        description=clean_text(entry.description),
        homepage=clean_text(entry.homepage),
        url=clean_text(entry.url),
        dois=_sorted_set(map(find_doi, entry.dois)),
        cross_references=tuple(sorted({pair for pair in references if all(pair)})),
    )


def combine(records: Sequence[Entry]) -> Entry:
    """Return one tidy entry with all that several tidy records of one id say. The first wins where they disagree."""
    if all(record == records[0] for record in records[1:]):
        return records[0]
    return tidy(
        Entry(
            source=records[0].source,
            id=records[0].id,
            names=tuple(name for record in records for name in record.names),
            kinds=tuple(kind for record in records for kind in record.kinds),
            description=next((record.description for record in records if record.description), ""),
            homepage=next((record.homepage for record in records if record.homepage), ""),
            url=next((record.url for record in records if record.url), ""),
            dois=tuple(doi for record in records for doi in record.dois),
            cross_references=tuple(pair for record in records for pair in record.cross_references),
        )
    )


def _tidy_names(names: Iterable[Name]) -> tuple[Name, ...]:
    usable = [(text, name.type) for name in names if is_name(text := clean_text(name.text))]
    if not usable:
        return ()
    main, main_type = min(usable, key=lambda pair: _TYPE_ORDER[pair[1]])
    if main_type == "binary":
        return ()
    aliases = {text for text, name_type in usable if name_type != "binary" and text != main}
    binaries = {text for text, name_type in usable if name_type == "binary"}
    return (
        Name(main),
        *(Name(text, "alias") for text in sorted(aliases)),
        *(Name(text, "binary") for text in sorted(binaries)),
    )


def _sorted_set(values: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(set(values) - {""}))
