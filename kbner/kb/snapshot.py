"""The part of a knowledge base that a model carries with it."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from kbner.errors import KbnerError
from kbner.kb.entry import Entry, Name
from kbner.kb.matcher import Matcher
from kbner.kb.store import KnowledgeBase

_WORD = re.compile(r"[^\W_]+")


def require_names(knowledge_base: KnowledgeBase) -> None:
    if not knowledge_base.names():
        raise KbnerError(f"{knowledge_base.path} holds no names. Run `kbner harvest` or `kbner kb import FILE` first.")


@dataclass(frozen=True)
class Snapshot:
    """Names, kinds, ids and URLs, and how many descriptions use each spelling of each word.

    The counts tell `script`, which hundreds of descriptions use as a plain word, from `kallisto`.
    """

    fingerprint: str
    entries: tuple[Entry, ...]
    word_counts: Mapping[str, int]

    @classmethod
    def of(cls, knowledge_base: KnowledgeBase) -> Self:
        require_names(knowledge_base)
        return cls.of_entries(knowledge_base.entries(), knowledge_base.fingerprint())

    @classmethod
    def of_entries(cls, entries: Iterable[Entry], fingerprint: str) -> Self:
        kept = []
        counts: Counter[str] = Counter()
        counted: set[str] = set()
        for entry in entries:
            kept.append(Entry(entry.source, entry.id, entry.names, entry.kinds, url=entry.url))
            # Registries copy each other's descriptions, and a tool naming itself says nothing about the word.
            if entry.description not in counted:
                counted.add(entry.description)
                own = set(_WORD.findall(entry.name.lower()))
                counts.update({word for word in _WORD.findall(entry.description) if word.lower() not in own})
        return cls(fingerprint, tuple(kept), dict(sorted(counts.items())))

    @cached_property
    def matcher(self) -> Matcher:
        return Matcher(self.entries)

    def without(self, is_hidden: Callable[[str], bool], label: str) -> Self:
        """Return the snapshot as it would be had some names never been harvested."""
        entries = (replace(e, names=tuple(name for name in e.names if not is_hidden(name.text))) for e in self.entries)
        return replace(self, fingerprint=f"{self.fingerprint}-{label}", entries=tuple(e for e in entries if e.names))

    def summary(self) -> dict[str, object]:
        return {
            "fingerprint": self.fingerprint,
            "names": len({name.text for entry in self.entries for name in entry.names}),
            "entries": dict(Counter(entry.source for entry in self.entries)),
        }

    def save(self, path: Path) -> None:
        entries = [[e.source, e.id, e.url, e.kinds, [[name.text, name.type] for name in e.names]] for e in self.entries]
        record = {"fingerprint": self.fingerprint, "entries": entries, "word_counts": self.word_counts}
        path.write_text(json.dumps(record, ensure_ascii=False, separators=(",", ":")), encoding="utf-8")

    @classmethod
    def load(cls, path: Path) -> Self:
        record = json.loads(path.read_bytes())
        entries = tuple(
            Entry(source, id, tuple(Name(*name) for name in names), tuple(kinds), url=url)
            for source, id, url, kinds, names in record["entries"]
        )
        return cls(record["fingerprint"], entries, record["word_counts"])
