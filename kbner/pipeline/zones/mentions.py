"""Zones at the service of extraction: each mention's zone, and keeping only the mentions of some."""

from bisect import bisect_right
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Self

from kbner.corpus.cutting import outside
from kbner.corpus.sentences import sentence_spans
from kbner.document import Document, Sentence
from kbner.errors import UsageError
from kbner.pipeline.sources import PathArgument
from kbner.pipeline.zones.model import ZoneModel, load_zones

ZONE_ATTRIBUTE = "zone"


@dataclass(slots=True)
class MentionZoner:
    """If `keep` names zones, a mention in none of them is dropped with its relations, and counted in `dropped`."""

    model: ZoneModel
    keep: Collection[str] = ()
    dropped: int = 0

    def __post_init__(self) -> None:
        spellings = {zone.casefold(): zone for zone in self.model.zones}
        self.keep = {zone if zone in self.model.zones else spellings.get(zone.casefold(), zone) for zone in self.keep}
        if unknown := self.keep - set(self.model.zones):
            raise UsageError(f"The zone model has no zone {min(unknown)!r}. Choose from {', '.join(self.model.zones)}.")

    @classmethod
    def load(
        cls, folder: PathArgument, keep: Collection[str] = (), *, device: str = "auto", precision: str = "auto"
    ) -> Self:
        return cls(load_zones(folder, device=device, precision=precision), keep)

    def apply(self, document: Document) -> Document:
        """Return the document with its sentences' zones, and on each mention those of the sentence where it begins."""
        document = self.model.predict(_with_gaps_filled(document))
        ends = [sentence.end for sentence in document.sentences]
        kept = {}
        for mention in document.mentions:
            index = bisect_right(ends, mention.start)
            inside = index < len(ends) and document.sentences[index].start < mention.end
            zones = document.sentences[index].zones if inside else ()
            if not self.keep or set(zones).intersection(self.keep):
                attributes = {**mention.attributes, ZONE_ATTRIBUTE: ",".join(zones)} if zones else mention.attributes
                kept[mention.id] = replace(mention, attributes=attributes)
        self.dropped += len(document.mentions) - len(kept)
        relations = tuple(relation for relation in document.relations if {relation.head, relation.tail} <= kept.keys())
        return replace(document, mentions=tuple(kept.values()), relations=relations)


def _with_gaps_filled(document: Document) -> Document:
    """A corpus's own sentences may leave text out, and mentions are found there too."""
    text = document.mined_text
    added = [
        Sentence(gap + start, gap + end)
        for gap, gap_end in outside(((sentence.start, sentence.end) for sentence in document.sentences), len(text))
        for start, end in sentence_spans(text[gap:gap_end])
    ]
    return replace(
        document, sentences=tuple(sorted([*document.sentences, *added], key=lambda sentence: sentence.start))
    )
