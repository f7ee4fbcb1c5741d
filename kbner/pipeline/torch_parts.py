"""A trained model's networks on disk, as safetensors."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

from safetensors.torch import load_file, save_file

from kbner.encoding.device import Device
from kbner.encoding.encoder import Encoder
from kbner.encoding.network import TorchNetwork
from kbner.errors import UsageError
from kbner.ner.head import Head, HeadShape
from kbner.pipeline.folders import Record
from kbner.pipeline.manifest import part_names, write_manifest
from kbner.pipeline.model import Model
from kbner.relations.marker_head import MarkerHead, MarkerHeadShape
from kbner.relations.pair_head import PairHead, PairHeadShape

AnyHead = Head | PairHead | MarkerHead


@dataclass(frozen=True, slots=True)
class TorchParts:
    """A trained model's networks, by their names in its folder."""

    encoders: dict[str, Encoder]
    heads: dict[str, AnyHead]

    @classmethod
    def of(cls, model: Model, where: object = "This") -> Self:
        encoders = [encoder for encoder in model.encoders if isinstance(encoder, Encoder)]
        if not encoders:
            raise UsageError(f"{where} has no weights that torch can read. Give the folder of a trained model.")
        held = [tagger.head for tagger in model.taggers] + [relater.head for relater in model.relaters]
        heads = [head for head in held if isinstance(head, AnyHead)]
        of_encoders, of_taggers, of_relaters = part_names(len(encoders), len(model.taggers), len(model.relaters))
        return cls(
            dict(zip(of_encoders, encoders, strict=True)), dict(zip(of_taggers + of_relaters, heads, strict=True))
        )

    @property
    def shapes(self) -> dict[object, Record]:
        return {head: asdict(head.shape) for head in self.heads.values()}


def save_model(model: Model, folder: Path) -> None:
    parts = TorchParts.of(model)
    for name, encoder in parts.encoders.items():
        encoder.save(folder / name)
    for name, head in parts.heads.items():
        weights = {key: tensor.cpu().contiguous() for key, tensor in head.state_dict().items()}
        save_file(weights, folder / f"{name}.safetensors")
    write_manifest(model, folder, parts.shapes)


@dataclass(frozen=True, slots=True)
class TorchReader:
    folder: Path
    device: Device

    def encoder(self, name: str, record: Record) -> Encoder:
        # Without its config a tokenizer still loads, but may case and cut words differently.
        for file in ("config.json", "tokenizer.json", "tokenizer_config.json"):
            if not (self.folder / name / file).is_file():
                raise ValueError(f"{name}/{file} is missing")
        encoder = Encoder.load(str(self.folder / name), self.device, record["window"])
        encoder.layers = record["layers"]
        return encoder

    def head(self, name: str, record: Record, encoder: Encoder) -> TorchNetwork:
        shape = HeadShape(**record["head"])
        if shape.vector_width != encoder.vector_shape[1]:
            raise ValueError(f"{name} does not fit its encoder")
        return self._filled(Head(shape), name)

    def relation_head(self, name: str, record: Record, encoder: Encoder) -> TorchNetwork:
        if record["method"] == "pairs":
            return self._filled(PairHead(PairHeadShape(**record["head"])), name)
        return self._filled(MarkerHead(MarkerHeadShape(**record["head"]), encoder), name)

    def _filled(self, head: TorchNetwork, name: str) -> TorchNetwork:
        head.load_state_dict(load_file(self.folder / f"{name}.safetensors"))
        return head.to(self.device.torch_device)
