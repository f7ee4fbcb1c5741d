"""The files of a model folder that are the same for every back end: the manifest, the snapshot and the card."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any, Protocol

from kbner.encoding.backend import Network, WordEncoder
from kbner.injection.match_features import MatchScheme
from kbner.kb.snapshot import Snapshot
from kbner.ner.channels import Channels
from kbner.ner.habits import Habits
from kbner.ner.tagger import Tagger
from kbner.ner.word_features import WORD_FEATURE_COUNT
from kbner.pipeline.card import render_card
from kbner.pipeline.folders import MODEL_FOLDER, Record
from kbner.pipeline.model import Model
from kbner.pipeline.sources import ENCODER_FOLDER, MANIFEST
from kbner.relations.relater import Relater
from kbner.relations.schema import RelationSchema

SNAPSHOT_FILE = "names.zip"


class PartReader(Protocol):
    """Reads a back end's networks. `name` is a file's name without its ending, or an encoder's folder."""

    def encoder(self, name: str, record: Record) -> WordEncoder: ...

    def head(self, name: str, record: Record, encoder: Any) -> Network: ...

    def relation_head(self, name: str, record: Record, encoder: Any) -> Network: ...


def part_names(encoders: int, taggers: int, relaters: int) -> list[list[str]]:
    counts = {ENCODER_FOLDER: encoders, "head": taggers, "relations": relaters}
    return [[f"{name}-{index + 1}" if index else name for index in range(count)] for name, count in counts.items()]


def write_manifest(model: Model, folder: Path, shapes: Mapping[object, Record], **more: object) -> None:
    """Write what makes the networks in `folder` a model. `shapes` has the sizes of each head."""
    if model.snapshot:
        model.snapshot.save(folder / SNAPSHOT_FILE)
    (folder / "README.md").write_text(render_card(model), encoding="utf-8")
    encoders = model.encoders
    manifest = {
        "encoders": [{"window": encoder.windower.size, "layers": encoder.layers} for encoder in encoders],
        "taggers": [
            {
                "encoder": encoders.index(tagger.encoder),
                "head": shapes[tagger.head],
                "channels": tagger.channels.items,
                "match_scheme": asdict(tagger.match_scheme) if tagger.match_scheme else None,
            }
            for tagger in model.taggers
        ],
        "relaters": [
            {
                "encoder": encoders.index(relater.encoder),
                "method": relater.method,
                "head": shapes[relater.head],
                "schema": asdict(relater.schema),
            }
            for relater in model.relaters
        ],
        "has_snapshot": model.snapshot is not None,
        "habits": asdict(model.habits),
        "link_kinds": model.link_kinds,
        "card": model.card,
    }
    MODEL_FOLDER.write_manifest(folder, manifest | more)


def assemble(manifest: Record, folder: Path, reader: PartReader) -> Model:
    records = [manifest[kind] for kind in ("encoders", "taggers", "relaters")]
    named = [list(zip(*pair, strict=True)) for pair in zip(part_names(*map(len, records)), records, strict=True)]
    encoders = [reader.encoder(name, record) for name, record in named[0]]
    taggers = [_tagger(name, record, encoders[record["encoder"]], reader) for name, record in named[1]]
    relaters = [_relater(name, record, encoders[record["encoder"]], reader) for name, record in named[2]]
    if not taggers or (any(tagger.match_scheme for tagger in taggers) and not manifest["has_snapshot"]):
        raise ValueError(f"{MANIFEST} contradicts itself")
    snapshot = Snapshot.load(folder / SNAPSHOT_FILE) if manifest["has_snapshot"] else None
    habits = Habits.from_json(manifest["habits"])
    return Model(taggers, snapshot, habits, manifest["card"], manifest["link_kinds"], relaters)


def _tagger(name: str, record: Record, encoder: WordEncoder, reader: PartReader) -> Tagger:
    channels = Channels(tuple((label, depth) for label, depth in record["channels"]))
    given, shape = record["match_scheme"], record["head"]
    scheme = MatchScheme(tuple(given["sources"]), tuple(given["kinds"])) if given else None
    needed = (len(encoder.layers), WORD_FEATURE_COUNT + (scheme.width if scheme else 0), len(channels))
    if needed != (shape["layers"], shape["features"], shape["channels"]):
        raise ValueError(f"{name} does not fit its encoder and labels")
    return Tagger(encoder, reader.head(name, record, encoder), channels, scheme)


def _relater(name: str, record: Record, encoder: WordEncoder, reader: PartReader) -> Relater:
    schema = RelationSchema.from_json(record["schema"])
    if (len(schema.labels), len(schema.types)) != (record["head"]["labels"], record["head"]["types"]):
        raise ValueError(f"{name} does not fit its labels")
    return Relater(encoder, reader.relation_head(name, record, encoder), schema, record["method"])
