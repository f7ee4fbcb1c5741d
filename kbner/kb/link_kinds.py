"""Which labels name things in the knowledge base, and of which kinds, as an annotated corpus shows."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from kbner.document import Document
from kbner.kb.plain_words import is_plain
from kbner.kb.snapshot import Snapshot
from kbner.kb.tool_index import Tool

# For each label that links, the share of its known names that are of each kind. No shares: any kind will do.
LinkKinds = Mapping[str, Mapping[str, float]]

# Labels of other things, such as data or methods, match a registry by accident in under a tenth of their names.
_LEAST_KNOWN_SHARE = 0.2
_LEAST_KNOWN_NAMES = 2
# Fewer names than this say nothing about the kinds that they happen not to have.
_LEAST_NAMES_FOR_KINDS = 5


def kinds_of(tool: Tool) -> set[str]:
    return {kind for entry in tool for kind in entry.kinds}


def learn_link_kinds(documents: Iterable[Document], snapshot: Snapshot) -> LinkKinds:
    names = defaultdict(set)
    for document in documents:
        for mention in document.mentions:
            names[mention.label].add(mention.text)
    learnt = {}
    for label, texts in sorted(names.items()):
        known = [kinds for text in texts if (kinds := _known_kinds(text, snapshot)) is not None]
        if len(known) >= max(_LEAST_KNOWN_NAMES, _LEAST_KNOWN_SHARE * len(texts)):
            counts = Counter(kind for kinds in known for kind in kinds if len(known) >= _LEAST_NAMES_FOR_KINDS)
            learnt[label] = {kind: round(count / len(known), 3) for kind, count in sorted(counts.items())}
    return learnt


def merge_link_kinds(parts: Iterable[LinkKinds]) -> LinkKinds:
    """Link what any of several models would."""
    merged: dict[str, dict[str, float]] = {}
    for part in parts:
        for label, shares in part.items():
            kept = merged.setdefault(label, {})
            kept |= {kind: max(share, kept.get(kind, 0.0)) for kind, share in shares.items()}
    return merged


def _known_kinds(text: str, snapshot: Snapshot) -> set[str] | None:
    """Return the kinds of the tools of this name, or None if there are none."""
    found = [
        candidate
        for candidate in snapshot.tools.named(text)
        if candidate.spelling != "binary"
        and any(map(str.isalpha, candidate.name))
        and not (candidate.name.islower() and is_plain(candidate.name, snapshot.word_counts))
    ]
    return {kind for candidate in found for kind in kinds_of(candidate.tool)} if found else None
