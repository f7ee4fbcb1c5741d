"""A trained model: what `kbner.load` returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import Any, Self

from kbner.defaults import DEFAULT_THRESHOLD
from kbner.document import Document
from kbner.encoding.words import split_words
from kbner.errors import UsageError
from kbner.kb.snapshot import Snapshot
from kbner.ner.decode import decode
from kbner.ner.tagger import Tagger, vote
from kbner.pipeline.sources import KnowledgeSource, snapshot_of
from kbner.progress import log


@dataclass(frozen=True, slots=True)
class Model:
    """One tagger, or several that vote. `card` says how the model was made and how it scored."""

    taggers: Sequence[Tagger] = field(repr=False)
    snapshot: Snapshot | None = field(repr=False)
    repeat_weights: Mapping[str, float] = field(repr=False)
    card: Mapping[str, Any] = field(default_factory=dict)

    @property
    def labels(self) -> list[str]:
        return sorted({label for tagger in self.taggers for label in tagger.channels.labels})

    def extract(self, text: str | Document, *, threshold: float = DEFAULT_THRESHOLD) -> Document:
        """Return the document with the mentions found in it, in place of any annotations that it had."""
        if not 0 < threshold <= 1:
            raise UsageError(f"The threshold is {threshold}. Give a number above 0 and at most 1.")
        document = Document("text", text) if isinstance(text, str) else text
        words = split_words(document.mined_text)
        channels, probabilities = vote(self.taggers, words, document.title, self.snapshot)
        mentions = decode(
            probabilities, channels.labels, words, threshold=threshold, repeat_weights=self.repeat_weights
        )
        # A mention that bridged a skipped stretch would quote the blanks that stand in for it.
        kept = tuple(mention for mention in mentions if document.text.startswith(mention.text, mention.start))
        return replace(document, mentions=kept, relations=())

    def with_knowledge_base(self, db: KnowledgeSource) -> Self:
        """Return this model reading another knowledge base, such as one harvested since it was trained."""
        snapshot = snapshot_of(db)
        schemes = [tagger.match_scheme for tagger in self.taggers if tagger.match_scheme]
        if not schemes:
            log.warning("This model was trained without match features, so a knowledge base changes nothing.")
        elif not {entry.source for entry in snapshot.entries}.issuperset(schemes[0].sources):
            log.warning(
                "This model was trained with names from %s, and the knowledge base given lacks some of these sources.",
                ", ".join(schemes[0].sources),
            )
        return replace(self, snapshot=snapshot)


def mean_weights(all_weights: Sequence[Mapping[str, float]]) -> dict[str, float]:
    labels = sorted({label for weights in all_weights for label in weights})
    return {label: fmean(weights[label] for weights in all_weights if label in weights) for label in labels}
