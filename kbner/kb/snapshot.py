"""The part of a knowledge base that a model carries with it."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from kbner.errors import KbnerError, UsageError
from kbner.kb.collector import collector_paused
from kbner.kb.entry import Entry, Name
from kbner.kb.grouping import group_entries
from kbner.kb.matcher import Matcher
from kbner.kb.store import KnowledgeBase
from kbner.kb.tool_index import ToolIndex

_WORD = re.compile(r"[^\W_]+")
# The opening of a description says what a tool does, and that is all that linking reads.
_DESCRIPTION_LENGTH = 300


def require_names(knowledge_base: KnowledgeBase) -> list[str]:
    if not (names := knowledge_base.names()):
        raise KbnerError(f"{knowledge_base.path} holds no names. Run `kbner harvest` or `kbner kb import FILE` first.")
    return names


@dataclass(frozen=True)
class Snapshot:
    """Names, kinds, ids, URLs and short descriptions, and how many descriptions use each spelling of each word.

    The counts tell `script`, which hundreds of descriptions use as a plain word, from `kallisto`.
    Entries that are one tool have the same number in `tool_numbers`, which is keyed by source and id.
    """

    fingerprint: str
    entries: tuple[Entry, ...]
    word_counts: Mapping[str, int]
    tool_numbers: Mapping[tuple[str, str], int] = field(default_factory=dict)

    @classmethod
    def of(cls, knowledge_base: KnowledgeBase) -> Self:
        require_names(knowledge_base)
        return cls.of_entries(knowledge_base.entries(), knowledge_base.fingerprint())

    @classmethod
    def of_entries(cls, entries: Iterable[Entry], fingerprint: str) -> Self:
        whole = dict(enumerate(entries))
        numbers = {(whole[n].source, whole[n].id): leader for n, leader in group_entries(whole).items()}
        kept = []
        counts: Counter[str] = Counter()
        counted: set[str] = set()
        for entry in whole.values():
            opening = entry.description[:_DESCRIPTION_LENGTH]
            kept.append(Entry(entry.source, entry.id, entry.names, entry.kinds, opening, entry.homepage, entry.url))
            # Registries copy each other's descriptions, and a tool naming itself says nothing about the word.
            if entry.description not in counted:
                counted.add(entry.description)
                own = set(_WORD.findall(entry.name.lower()))
                counts.update({word for word in _WORD.findall(entry.description) if word.lower() not in own})
        return cls(fingerprint, tuple(kept), dict(sorted(counts.items())), numbers)

    @cached_property
    def matcher(self) -> Matcher:
        with collector_paused():
            return Matcher(self.entries)

    @cached_property
    def tools(self) -> ToolIndex:
        with collector_paused():
            return ToolIndex(self.entries, self.tool_numbers)

    def require_kinds(self, kinds: Iterable[str]) -> None:
        held = {kind for entry in self.entries for kind in entry.kinds}
        if unknown := set(kinds) - held:
            choices = ", ".join(sorted(held)) or "none"
            raise UsageError(f"The knowledge base has no kind {min(unknown)!r}. It has {choices:.300}.")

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
        entries = [
            [e.source, e.id, [[name.text, name.type] for name in e.names], e.kinds, e.description, e.homepage, e.url]
            for e in self.entries
        ]
        record = {
            "fingerprint": self.fingerprint,
            "entries": entries,
            "word_counts": self.word_counts,
            "tool_numbers": [self.tool_numbers.get((entry.source, entry.id)) for entry in self.entries],
        }
        path.write_text(json.dumps(record, ensure_ascii=False, separators=(",", ":")), encoding="utf-8")

    @classmethod
    def load(cls, path: Path) -> Self:
        with collector_paused():
            record = json.loads(path.read_bytes())
            entries = tuple(
                Entry(source, id, tuple(Name(*name) for name in names), tuple(kinds), description, homepage, url)
                for source, id, names, kinds, description, homepage, url in record["entries"]
            )
            numbered = zip(entries, record["tool_numbers"], strict=True)
            numbers = {(entry.source, entry.id): number for entry, number in numbered if number is not None}
        return cls(record["fingerprint"], entries, record["word_counts"], numbers)
