"""Zones at the service of extraction: each mention's zone, and keeping only the mentions of some."""

from bisect import bisect_right
from collections.abc import Collection
from dataclasses import replace
from typing import Self

from kbner.corpus.cutting import outside
from kbner.corpus.sentences import sentence_spans
from kbner.document import ZONE_ATTRIBUTE, Document, Sentence
from kbner.errors import UsageError
from kbner.pipeline.sources import PathArgument
from kbner.pipeline.zones.model import ZoneModel, load_zones


class MentionZoner:
    """If `keep` names zones, in any case, a mention in none of them is dropped with its relations."""

    def __init__(self, model: ZoneModel, keep: Collection[str] = ()) -> None:
        if unknown := [name for name in keep if name.casefold() not in map(str.casefold, model.zones)]:
            raise UsageError(f"The zone model has no zone {unknown[0]!r}. Choose from {', '.join(model.zones)}.")
        self._model = model
        self._keep = {zone for zone in model.zones if zone.casefold() in map(str.casefold, keep)}

    @classmethod
    def load(
        cls, folder: PathArgument, keep: Collection[str] = (), *, device: str = "auto", precision: str = "auto"
    ) -> Self:
        return cls(load_zones(folder, device=device, precision=precision), keep)

    def apply(self, document: Document) -> Document:
        """Return the document with its sentences' zones, and on each mention those of the sentence where it begins."""
        document = self._model.predict(_with_gaps_filled(document))
        ends = [sentence.end for sentence in document.sentences]
        kept = []
        for mention in document.mentions:
            index = bisect_right(ends, mention.start)
            inside = index < len(ends) and document.sentences[index].start < mention.end
            zones = document.sentences[index].zones if inside else ()
            if not self._keep or self._keep.intersection(zones):
                attributes = {**mention.attributes, ZONE_ATTRIBUTE: ",".join(zones)} if zones else mention.attributes
                kept.append(replace(mention, attributes=attributes))
        return document.with_only(kept)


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
