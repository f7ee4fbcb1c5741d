"""A trained model: what `kbner.load` returns."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from kbner.defaults import DEFAULT_THRESHOLD
from kbner.document import Document, as_document
from kbner.encoding.backend import WordEncoder
from kbner.encoding.words import split_words
from kbner.errors import UsageError
from kbner.kb.link_kinds import LinkKinds
from kbner.kb.linker import Linker
from kbner.kb.snapshot import Snapshot
from kbner.ner.decode import decode
from kbner.ner.habits import Habits
from kbner.ner.tagger import Tagger, encode_for, vote
from kbner.pipeline.sources import KnowledgeSource, snapshot_of
from kbner.progress import log
from kbner.relations.relater import Reading, Relater, vote_on_relations
from kbner.report.roles import load_roles

# Documents are encoded together until they hold this many characters, which is a few of a GPU's batches.
_GROUP_CHARACTERS = 200_000


@dataclass(frozen=True, slots=True)
class Model:
    """One tagger, or several that vote. `card` says how the model was made and how it scored.

    `link_kinds` holds the labels whose mentions are linked to the snapshot's entries.
    """

    taggers: Sequence[Tagger] = field(repr=False)
    snapshot: Snapshot | None = field(repr=False)
    habits: Habits = field(repr=False)
    card: Mapping[str, Any] = field(default_factory=dict)
    link_kinds: LinkKinds = field(default_factory=dict, repr=False)
    relaters: Sequence[Relater] = field(default=(), repr=False)

    @property
    def labels(self) -> list[str]:
        return sorted({label for tagger in self.taggers for label in tagger.channels.labels})

    @property
    def encoders(self) -> list[WordEncoder]:
        return list(dict.fromkeys([t.encoder for t in self.taggers] + [r.encoder for r in self.relaters]))

    @property
    def relation_types(self) -> list[str]:
        return sorted({kind.name for relater in self.relaters for kind in relater.schema.types})

    def extract(self, text: str | Document, *, threshold: float = DEFAULT_THRESHOLD) -> Document:
        """Return the document with the mentions, relations and links found in it, in place of any that it had."""
        [document] = self.extract_many([text], threshold=threshold)
        return document

    def extract_many(
        self, texts: Iterable[str | Document], *, threshold: float = DEFAULT_THRESHOLD
    ) -> Iterator[Document]:
        """Yield what `extract` would for each text, in order. Short ones share a GPU's batches."""
        if not 0 < threshold <= 1:
            raise UsageError(f"The threshold is {threshold}. Give a number above 0 and at most 1.")
        for group in _groups(map(as_document, texts)):
            all_words = [split_words(document.mined_text) for document in group]
            for document, words, encoded in zip(group, all_words, encode_for(self.taggers, all_words), strict=True):
                readings = [Reading(relater, words) for relater in self.relaters]
                listeners = [reading.overhear for reading in readings]
                channels, chances = vote(self.taggers, words, document.title, self.snapshot, listeners, encoded)
                mentions = decode(chances, channels.labels, words, self.habits, threshold=threshold)
                # A mention that bridged a skipped stretch would quote the blanks that stand in for it.
                kept = tuple(mention for mention in mentions if document.text.startswith(mention.text, mention.start))
                yield self.link(vote_on_relations(readings, replace(document, mentions=kept, relations=())))

    def relate(self, document: Document) -> Document:
        """Return the document with the relations found between its mentions, whoever found those."""
        words = split_words(document.mined_text)
        return vote_on_relations([Reading(relater, words) for relater in self.relaters], document)

    def link(self, document: Document) -> Document:
        """Return the document with its mentions linked, whoever found them."""
        return Linker(self.snapshot, self.link_kinds).link(document) if self.snapshot and self.link_kinds else document

    def linking(self, kinds: Mapping[str, Sequence[str]]) -> Self:
        """Return this model linking only these labels, each preferring entries of the kinds given, if any."""
        if self.snapshot is None:
            raise UsageError(
                "This model was trained without a knowledge base, so it has nothing to link to. Give --db."
            )
        if unknown := kinds.keys() - set(self.labels):
            raise UsageError(f"This model has no label {min(unknown)!r}. It has {', '.join(self.labels)}.")
        self.snapshot.require_kinds(kind for wanted in kinds.values() for kind in wanted)
        return replace(self, link_kinds={label: dict.fromkeys(wanted, 1.0) for label, wanted in kinds.items()})

    def with_knowledge_base(self, db: KnowledgeSource) -> Self:
        """Return this model reading another knowledge base, such as one harvested since it was trained."""
        snapshot = snapshot_of(db)
        schemes = [tagger.match_scheme for tagger in self.taggers if tagger.match_scheme]
        if schemes and not {entry.source for entry in snapshot.entries}.issuperset(schemes[0].sources):
            log.warning(
                "This model was trained with names from %s, and the knowledge base given lacks some of these sources.",
                ", ".join(schemes[0].sources),
            )
        # A model that has never seen a knowledge base could not learn what links, so the labels' roles say.
        link_kinds = self.link_kinds or {label: {} for label in self.labels if load_roles().is_linkable(label)}
        return replace(self, snapshot=snapshot, link_kinds=link_kinds)


def _groups(documents: Iterable[Document]) -> Iterator[list[Document]]:
    group: list[Document] = []
    characters = 0
    for document in documents:
        group.append(document)
        # An empty document counts too, or a run of them would never end a group.
        characters += len(document.text) + 100
        if characters >= _GROUP_CHARACTERS:
            yield group
            group, characters = [], 0
    if group:
        yield group
