"""What a model's output looks like on text that it has not trained on, recorded for `kbner check`."""

import json
from collections import defaultdict
from collections.abc import Collection
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Any, Self

from kbner.document import Document
from kbner.files import write_json
from kbner.kb.cleaning import loose_key
from kbner.kb.link_kinds import LinkKinds
from kbner.pipeline.model import Model
from kbner.progress import track

# `kbner check` reads this module, and needs no torch for an exported model.
if TYPE_CHECKING:
    from kbner.ner.schedule import Schedule
    from kbner.pipeline.monitor import DevMonitor

_MOST_DOCUMENTS = 200


@dataclass(frozen=True, slots=True)
class Reading:
    """One document's figures. A name counts once however often it occurs, since its occurrences share their fate."""

    names: int
    linked: int
    findings: int
    score_sum: float
    score_squares: float

    @classmethod
    def of(cls, document: Document, linking_labels: Collection[str]) -> Self:
        """Take the confidence from the labels that link, or from all if none does."""
        scores = defaultdict(list)
        linked = set()
        for mention in document.mentions:
            if mention.label in linking_labels or not linking_labels:
                scores[loose_key(mention.text)].append(mention.score or 0.0)
                if mention.links:
                    linked.add(loose_key(mention.text))
        means = [fmean(each) for each in scores.values()]
        squares = sum(mean**2 for mean in means)
        return cls(
            len(means) if linking_labels else 0, len(linked), len(means), round(sum(means), 4), round(squares, 4)
        )


@dataclass(frozen=True, slots=True)
class BaselineRecorder:
    """Watches training, and reads the dev documents at the last moment that the model has not learnt from them."""

    monitor: "DevMonitor"
    link_kinds: LinkKinds
    file: Path

    def __call__(self, model: Model, schedule: "Schedule", epoch: int, loss: float) -> None:
        self.monitor(model, schedule, epoch, loss)
        if epoch == (schedule.epochs_before_late_documents if self.monitor.joins_training else schedule.epochs):
            linking = replace(model, link_kinds=self.link_kinds)
            documents = track(self.monitor.documents[:_MOST_DOCUMENTS], "Recording a baseline")
            write_json(self.file, [asdict(Reading.of(linking.extract(each), self.link_kinds)) for each in documents])

    def recorded(self) -> list[dict[str, Any]]:
        return list(json.loads(self.file.read_bytes())) if self.file.exists() else []
