"""Checks that stand between a reply that looks whole and the last good state."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping

from kbner.kb.cleaning import combine, tidy
from kbner.kb.entry import Entry
from kbner.kb.http import SourceError
from kbner.progress import log

TOLERATED_SHARE = 0.05
TOLERATED_COUNT = 10


def has_binaries(entry: Entry) -> bool:
    return entry.names[-1].type == "binary"


_FIELDS: dict[str, Callable[[Entry], object]] = {
    "description": lambda entry: entry.description,
    "homepage": lambda entry: entry.homepage,
    "kinds": lambda entry: entry.kinds,
    "DOIs": lambda entry: entry.dois,
    "binaries": has_binaries,
}
_WAY_OUT = "If the source really has changed so, harvest it once with --accept-removals"


def readable_entries(source: str, listed: Iterable[Entry], known: Mapping[str, Entry]) -> dict[str, Entry]:
    """Return the listed entries, tidy and by id. A known one whose record cannot be read stays as it was."""
    records: defaultdict[str, list[Entry]] = defaultdict(list)
    unreadable: list[str] = []
    for entry in map(tidy, listed):
        if entry.source != source:
            raise SourceError(f"it gave an entry of the source {entry.source!r}")
        if not (entry.id and entry.names):
            unreadable.append(entry.id)
        else:
            records[entry.id].append(entry)
    # Sorted, so that the result does not depend on which of an id's records the server sent first.
    entries = {id: combine(sorted(same, key=repr)) if same[1:] else same[0] for id, same in records.items()}
    total = len(entries) + len(unreadable)
    if _is_too_many(len(unreadable), total):
        raise SourceError(f"the reply has changed shape: {len(unreadable):,} of {total:,} records have no id or name")
    if unreadable:
        examples = ", ".join(id or "(no id)" for id in unreadable[:5])
        log.warning("%s: left out %s records with no usable id or name: %s", source, len(unreadable), examples)
    return {id: known[id] for id in unreadable if id in known} | entries


def refuse_shrinkage(gone: int, total: int) -> None:
    if _is_too_many(gone, total):
        raise SourceError(f"the listing has shrunk: {gone:,} of {total:,} entries are missing. {_WAY_OUT}")


def refuse_losses(before: Mapping[str, Entry], after: Mapping[str, Entry]) -> None:
    """Fail if many entries would go, or if most of those that changed would lose the same field."""
    refuse_shrinkage(len(before.keys() - after.keys()), len(before))
    changed = [(old, after[id]) for id, old in before.items() if after.get(id, old) != old]
    for field, has in _FIELDS.items():
        had = sum(bool(has(old)) for old, _ in changed)
        lost = sum(bool(has(old)) and not has(new) for old, new in changed)
        if (lost > TOLERATED_COUNT and 2 * lost > had) or (lost > 2 and not any(map(has, after.values()))):
            raise SourceError(f"the reply has changed shape: {lost:,} entries would lose their {field}. {_WAY_OUT}")


def _is_too_many(count: int, total: int) -> bool:
    return count > max(TOLERATED_COUNT, TOLERATED_SHARE * total) or 2 * count > total
