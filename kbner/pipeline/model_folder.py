"""A model on disk: safetensors and JSON, complete in itself."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import nn

from kbner import __version__
from kbner.encoding.device import Device
from kbner.encoding.encoder import Encoder
from kbner.errors import KbnerError, UsageError, first_line
from kbner.files import check_format_version, require_path, write_json
from kbner.injection.match_features import MatchScheme
from kbner.kb.snapshot import Snapshot
from kbner.ner.channels import Channels
from kbner.ner.habits import Habits
from kbner.ner.head import Head, HeadShape
from kbner.ner.tagger import Tagger
from kbner.ner.word_features import WORD_FEATURE_COUNT
from kbner.pipeline.card import render_card
from kbner.pipeline.model import Model
from kbner.pipeline.sources import ENCODER_FOLDER, MANIFEST, WORK_FOLDER, KnowledgeSource, PathArgument
from kbner.progress import log
from kbner.relations.markers import MarkerHead, MarkerHeadShape
from kbner.relations.pair_head import PairHead, PairHeadShape
from kbner.relations.relater import Relater
from kbner.relations.schema import RelationSchema

FORMAT_VERSION = 1
SNAPSHOT_FILE = "names.json"


def save_model(model: Model, folder: Path) -> None:
    encoders = model.encoders
    for index, encoder in enumerate(encoders):
        encoder.save(folder / _numbered(ENCODER_FOLDER, index))
    for index, tagger in enumerate(model.taggers):
        _save_weights(tagger.head, folder / _weights_file("head", index))
    for index, relater in enumerate(model.relaters):
        _save_weights(relater.head, folder / _weights_file("relations", index))
    if model.snapshot:
        model.snapshot.save(folder / SNAPSHOT_FILE)
    (folder / "README.md").write_text(render_card(model), encoding="utf-8")
    manifest = {
        "format_version": FORMAT_VERSION,
        "kbner_version": __version__,
        "encoders": [{"window": encoder.windower.size, "layers": encoder.layers} for encoder in encoders],
        "taggers": [
            {
                "encoder": encoders.index(tagger.encoder),
                "head": asdict(tagger.head.shape),
                "channels": tagger.channels.items,
                "match_scheme": asdict(tagger.match_scheme) if tagger.match_scheme else None,
            }
            for tagger in model.taggers
        ],
        "relaters": [
            {
                "encoder": encoders.index(relater.encoder),
                "method": "pairs" if isinstance(relater.head, PairHead) else "markers",
                "head": asdict(relater.head.shape),
                "schema": asdict(relater.schema),
            }
            for relater in model.relaters
        ],
        "has_snapshot": model.snapshot is not None,
        "habits": asdict(model.habits),
        "link_kinds": model.link_kinds,
        "card": model.card,
    }
    write_json(folder / MANIFEST, manifest)


def load(
    folder: PathArgument,
    *,
    db: KnowledgeSource | None = None,
    link: Mapping[str, Sequence[str]] | None = None,
    device: str = "auto",
    precision: str = "auto",
) -> Model:
    """Load a model that `train` or `ensemble` wrote. `db` replaces the names that it was trained with.

    `link` replaces the labels that it learnt to link, each with the kinds of entry to prefer.
    """
    path = Path(folder)
    require_path(path)
    if not (path / MANIFEST).is_file():
        if (path / WORK_FOLDER).is_dir():
            raise UsageError(
                f"The training in {path} has not finished. Run the same `kbner train` command to resume it."
            )
        raise UsageError(f"{path} is not a kbner model: it has no {MANIFEST}. Give the --out folder of `kbner train`.")
    chosen = Device.choose(device, precision)
    try:
        model = _read(path, chosen)
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RuntimeError, SafetensorError) as error:
        cause = f"{MANIFEST} lacks {error}" if isinstance(error, KeyError) else first_line(error)[:200]
        raise KbnerError(
            f"The model in {path} is damaged ({cause}). Copy the whole folder again, or retrain."
        ) from None
    model = model if db is None else model.with_knowledge_base(db)
    if db is not None and not (link or model.link_kinds):
        log.warning("No label of this model is known to name knowledge-base entries. Say which do with --link.")
    return model.linking(link) if link else model


def _read(folder: Path, device: Device) -> Model:
    manifest = json.loads((folder / MANIFEST).read_bytes())
    check_format_version(manifest, FORMAT_VERSION, folder)
    encoders = []
    for index, record in enumerate(manifest["encoders"]):
        location = folder / _numbered(ENCODER_FOLDER, index)
        # Without its config a tokenizer still loads, but may case and cut words differently.
        for name in ("config.json", "tokenizer.json", "tokenizer_config.json"):
            if not (location / name).is_file():
                raise ValueError(f"{location.name}/{name} is missing")
        encoders.append(Encoder.load(str(location), device, record["window"]))
        encoders[-1].layers = record["layers"]
    taggers = [
        _read_tagger(record, folder / _weights_file("head", index), encoders[record["encoder"]])
        for index, record in enumerate(manifest["taggers"])
    ]
    relaters = [
        _read_relater(record, folder / _weights_file("relations", index), encoders[record["encoder"]])
        for index, record in enumerate(manifest["relaters"])
    ]
    if not taggers or (any(tagger.match_scheme for tagger in taggers) and not manifest["has_snapshot"]):
        raise ValueError(f"{MANIFEST} contradicts itself")
    snapshot = Snapshot.load(folder / SNAPSHOT_FILE) if manifest["has_snapshot"] else None
    return Model(
        taggers, snapshot, Habits.from_json(manifest["habits"]), manifest["card"], manifest["link_kinds"], relaters
    )


def _read_tagger(record: dict[str, Any], weights: Path, encoder: Encoder) -> Tagger:
    head = Head(HeadShape(**record["head"]))
    head.load_state_dict(load_file(weights))
    channels = Channels(tuple((label, depth) for label, depth in record["channels"]))
    given = record["match_scheme"]
    scheme = MatchScheme(tuple(given["sources"]), tuple(given["kinds"])) if given else None
    needed = (*encoder.vector_shape, WORD_FEATURE_COUNT + (scheme.width if scheme else 0), len(channels))
    if needed != (head.shape.layers, head.shape.vector_width, head.shape.features, head.shape.channels):
        raise ValueError(f"{weights.name} does not fit its encoder and labels")
    return Tagger(encoder, head.to(encoder.device.torch_device), channels, scheme)


def _read_relater(record: dict[str, Any], weights: Path, encoder: Encoder) -> Relater:
    shape = record["head"]
    head = PairHead(PairHeadShape(**shape)) if record["method"] == "pairs" else MarkerHead(MarkerHeadShape(**shape))
    head.load_state_dict(load_file(weights))
    schema = RelationSchema.from_json(record["schema"])
    if (len(schema.labels), len(schema.types)) != (head.shape.labels, head.shape.types):
        raise ValueError(f"{weights.name} does not fit its labels")
    return Relater(encoder, head.to(encoder.device.torch_device), schema)


def _save_weights(head: nn.Module, file: Path) -> None:
    save_file({name: tensor.cpu().contiguous() for name, tensor in head.state_dict().items()}, file)


def _numbered(name: str, index: int) -> str:
    return f"{name}-{index + 1}" if index else name


def _weights_file(name: str, index: int) -> str:
    return f"{_numbered(name, index)}.safetensors"
