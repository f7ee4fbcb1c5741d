"""A trained zone model, and its folder: safetensors and JSON, complete in itself."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from safetensors.torch import load_file, save_file

from kbner.corpus.label_map import count_zones
from kbner.document import Document, as_document
from kbner.encoding.device import Device
from kbner.errors import UsageError
from kbner.evaluation.zones import ZoneScores, score_zones
from kbner.pipeline.folders import ZONE_FOLDER
from kbner.pipeline.sources import ENCODER_FOLDER, PathArgument
from kbner.pipeline.torch_parts import TorchReader
from kbner.pipeline.zones.card import render_zone_card
from kbner.progress import track
from kbner.zones.classifier import MAIN_TASK, ZoneClassifier
from kbner.zones.head import ZoneHead, ZoneHeadShape

_HEAD_FILE = "head.safetensors"


@dataclass(frozen=True, slots=True)
class ZoneModel:
    """`card` says how the model was made and how it scored. `task` chooses which of its heads answers."""

    classifier: ZoneClassifier
    card: Mapping[str, Any] = field(default_factory=dict, repr=False)
    task: str = MAIN_TASK

    def __post_init__(self) -> None:
        if self.task not in self.classifier.tasks:
            raise UsageError(f"This model has no task {self.task!r}. Choose from {', '.join(self.classifier.tasks)}.")

    @property
    def zones(self) -> Sequence[str]:
        return self.classifier.tasks[self.task]

    def predict(self, text: str | Document) -> Document:
        """Return the document with its sentences' zones, in place of any that they had."""
        return self.classifier.label(as_document(text), self.task)

    def score(self, gold: Sequence[Document]) -> ZoneScores:
        self.require_some_zone(gold)
        return score_zones(((document, self.predict(document)) for document in track(gold, "Scoring")), self.zones)

    def require_some_zone(self, gold: Sequence[Document]) -> None:
        if count_zones(gold).keys().isdisjoint(self.zones):
            raise UsageError(
                f"No sentence to be scored has one of the model's zones ({', '.join(self.zones)}). "
                "Rename the zones with --label-map."
            )

    def save(self, folder: Path) -> None:
        encoder, head = self.classifier.encoder, self.classifier.head
        encoder.save(folder / ENCODER_FOLDER)
        save_file({name: tensor.cpu().contiguous() for name, tensor in head.state_dict().items()}, folder / _HEAD_FILE)
        (folder / "README.md").write_text(render_zone_card(self.classifier.tasks, self.card), encoding="utf-8")
        manifest = {
            "encoder": {"window": encoder.windower.size, "layers": encoder.layers},
            "head": asdict(head.shape),
            "tasks": [{"name": task, "zones": zones} for task, zones in self.classifier.tasks.items()],
            "card": self.card,
        }
        ZONE_FOLDER.write_manifest(folder, manifest)


def load_zones(
    folder: PathArgument, *, task: str = MAIN_TASK, device: str = "auto", precision: str = "auto"
) -> ZoneModel:
    """Load a model that `kbner zones train` wrote."""
    path = Path(folder)
    with ZONE_FOLDER.reading(path) as manifest:
        chosen = Device.choose(device, precision)
        encoder = TorchReader(path, chosen).encoder(ENCODER_FOLDER, manifest["encoder"])
        head = ZoneHead(shape := ZoneHeadShape(**manifest["head"]))
        head.load_state_dict(load_file(path / _HEAD_FILE))
        tasks = {record["name"]: record["zones"] for record in manifest["tasks"]}
        classifier = ZoneClassifier(encoder, head.to(chosen.torch_device), tasks)
        if (*encoder.vector_shape, len(classifier.outputs)) != (shape.layers, shape.vector_width, shape.outputs):
            raise ValueError(f"{_HEAD_FILE} does not fit its encoder and zones")
        return ZoneModel(classifier, manifest["card"], task)
