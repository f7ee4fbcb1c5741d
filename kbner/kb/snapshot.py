"""The part of a knowledge base that a model carries with it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar

from kbner.errors import KbnerError, UsageError
from kbner.generic_words import LETTERS_AND_DIGITS
from kbner.kb.collector import collector_paused
from kbner.kb.entry import Entry
from kbner.kb.grouping import group_entries
from kbner.kb.matcher import Matcher, MatchTables
from kbner.kb.snapshot_file import Contents, read_snapshot, write_snapshot
from kbner.kb.tool_index import ToolIndex, ToolTables

if TYPE_CHECKING:
    from kbner.kb.store import KnowledgeBase

T = TypeVar("T")

# The opening of a description says what a tool does, and that is all that linking reads.
_DESCRIPTION_LENGTH = 300


def require_names(knowledge_base: "KnowledgeBase") -> list[str]:
    if not (names := knowledge_base.names()):
        raise KbnerError(f"{knowledge_base.path} holds no names. Run `kbner harvest` or `kbner kb import FILE` first.")
    return names


@dataclass(frozen=True, eq=False)
class Snapshot:
    """Names, kinds, ids, URLs and short descriptions, and how many descriptions use each spelling of each word.

    The counts tell `script`, which hundreds of descriptions use as a plain word, from `kallisto`.
    Each of `groups` numbers the entries that are one tool. Indexes that are not given are built when first needed.
    """

    fingerprint: str
    entries: Sequence[Entry] = field(repr=False)
    word_counts: Mapping[str, int] = field(repr=False)
    groups: Sequence[Sequence[int]] = field(repr=False)
    match_tables: MatchTables | None = field(default=None, repr=False)
    tool_tables: ToolTables | None = field(default=None, repr=False)
    _remembered: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of(cls, knowledge_base: "KnowledgeBase") -> Self:
        require_names(knowledge_base)
        return cls.of_entries(knowledge_base.entries(), knowledge_base.fingerprint())

    @classmethod
    @collector_paused()
    def of_entries(cls, entries: Iterable[Entry], fingerprint: str) -> Self:
        whole = dict(enumerate(entries))
        leaders = group_entries(whole)
        kept = []
        counts: Counter[str] = Counter()
        counted: set[str] = set()
        for entry in whole.values():
            opening = entry.description[:_DESCRIPTION_LENGTH]
            kept.append(Entry(entry.source, entry.id, entry.names, entry.kinds, opening, entry.homepage, entry.url))
            # Registries copy each other's descriptions, and a tool naming itself says nothing about the word.
            if entry.description not in counted:
                counted.add(entry.description)
                own = set(LETTERS_AND_DIGITS.findall(entry.name.lower()))
                counts.update(
                    {word for word in LETTERS_AND_DIGITS.findall(entry.description) if word.lower() not in own}
                )
        return cls(fingerprint, tuple(kept), dict(sorted(counts.items())), _groups(leaders[n] for n in whole))

    @cached_property
    def matcher(self) -> Matcher:
        with collector_paused():
            return Matcher(self.entries, self.match_tables)

    @cached_property
    def tools(self) -> ToolIndex:
        with collector_paused():
            return ToolIndex(self.entries, self.groups, self.tool_tables)

    def remembering(self, function: Callable[..., T], *fixed: Hashable, most: int) -> Callable[..., T]:
        """Return `function` with this snapshot and `fixed` as its first arguments, keeping its latest results."""
        key = (function, *fixed)
        if key not in self._remembered:
            self._remembered[key] = lru_cache(most)(partial(function, self, *fixed))
        return self._remembered[key]  # type: ignore[no-any-return]

    def require_kinds(self, kinds: Iterable[str]) -> None:
        wanted, held = set(kinds), set[str]()
        for entry in self.entries:
            held.update(entry.kinds)
            if wanted <= held:
                return
        if unknown := wanted - held:
            choices = ", ".join(sorted(held)) or "none"
            raise UsageError(f"The knowledge base has no kind {min(unknown)!r}. It has {choices:.300}.")

    def without(self, is_hidden: Callable[[str], bool], label: str) -> Self:
        """Return the snapshot as it would be had some names never been harvested."""
        entries = [replace(e, names=tuple(name for name in e.names if not is_hidden(name.text))) for e in self.entries]
        tool_of = {number: tool for tool, group in enumerate(self.groups) for number in group}
        kept = {number: entry for number, entry in enumerate(entries) if entry.names}
        groups = _groups(tool_of[number] for number in kept)
        return type(self)(f"{self.fingerprint}-{label}", tuple(kept.values()), self.word_counts, groups)

    def summary(self) -> dict[str, object]:
        return {
            "fingerprint": self.fingerprint,
            "names": len({name.text for entry in self.entries for name in entry.names}),
            "entries": dict(Counter(entry.source for entry in self.entries)),
        }

    def save(self, path: Path) -> None:
        tables = self.matcher.tables, self.tools.tables
        write_snapshot(path, Contents(self.fingerprint, self.entries, self.word_counts, self.groups, *tables))

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls(*read_snapshot(path))


def _groups(tools: Iterable[int]) -> list[list[int]]:
    """Given each entry's tool, return each tool's entries."""
    members = defaultdict(list)
    for number, tool in enumerate(tools):
        members[tool].append(number)
    return list(members.values())
