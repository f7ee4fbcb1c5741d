"""Dev scores while a model trains."""

import json
import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from kbner.document import Document
from kbner.evaluation.relations import score_relations
from kbner.evaluation.scores import score
from kbner.files import write_json
from kbner.ner.schedule import Schedule
from kbner.pipeline.model import Model
from kbner.progress import log, track

_REPORTS = 6


def score_model(model: Model, documents: Sequence[Document], description: str) -> dict[str, Any]:
    """Return scores in the form that a model card keeps."""
    pairs = list(zip(documents, track(model.extract_many(documents), "Scoring", len(documents)), strict=True))
    scores = replace(score(pairs), relations=score_relations(pairs) if model.relaters else None)
    return {"on": description, **scores.to_json()}


@dataclass(frozen=True, slots=True)
class DevMonitor:
    """Scores a few epochs, and keeps the latest in a file so that a resumed run still has them.

    The scores choose nothing, so they are a fair estimate. Documents that join training are scored only until they do.
    """

    documents: Sequence[Document]
    joins_training: bool
    file: Path

    def __call__(self, model: Model, schedule: Schedule, epoch: int, loss: float) -> None:
        state = self.latest() | {"schedule": asdict(schedule)}
        line = f"Epoch {epoch} of {schedule.epochs}: loss {loss:.3f}"
        last = schedule.epochs_before_late_documents if self.joins_training else schedule.epochs
        due = (schedule.epochs - epoch if epoch > last else last - epoch) % math.ceil(schedule.epochs / _REPORTS) == 0
        if due and self.documents and epoch <= last:
            description = f"{len(self.documents)} dev documents"
            if self.joins_training:
                description = (
                    f"{len(self.documents)} held-out documents after epoch {epoch}, before they joined training"
                )
            scores = state["scores"]["dev"] = score_model(model, self.documents, description)
            line += "".join(f", dev {mode} F1 {scores[mode]['Overall']['f1']}" for mode in ("strict", "relaxed"))
        if due:
            log.info("%s.", line)
        write_json(self.file, state)

    def latest(self) -> dict[str, Any]:
        return dict(json.loads(self.file.read_bytes())) if self.file.exists() else {"scores": {}, "schedule": {}}
