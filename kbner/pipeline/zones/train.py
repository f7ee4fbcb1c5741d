"""`kbner.train_zones`: from corpora to a zone model's folder."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

from kbner.defaults import DEFAULT_ENCODER
from kbner.encoding.device import Device
from kbner.encoding.encoder import Encoder
from kbner.keys import digest
from kbner.pipeline.folders import ZONE_FOLDER
from kbner.pipeline.sources import PathArgument, display_name, encoder_location, one_or_several
from kbner.pipeline.workspace import require_new_or_unfinished, workspace
from kbner.pipeline.zones.data import read_datasets
from kbner.pipeline.zones.model import ZoneModel
from kbner.progress import log
from kbner.zones.settings import ZoneSettings
from kbner.zones.training import ZoneDataset, ZoneTraining

# Raise this when the same settings would give other predictions, so that checkpoints are not reused.
_METHOD_VERSION = 1
_REPORTS = 6


def train_zones(
    corpus: PathArgument | Sequence[PathArgument],
    out: PathArgument,
    *,
    encoder: PathArgument = DEFAULT_ENCODER,
    dev: PathArgument | None = None,
    tasks: Sequence[PathArgument] = (),
    label_maps: Mapping[str, PathArgument] | None = None,
    labels: Sequence[str] | None = None,
    device: str = "auto",
    precision: str = "auto",
    **settings: Any,
) -> ZoneModel:
    """Train a zone model, save it in the new folder `out` and return it. `settings` are the fields of `ZoneSettings`.

    The same call, after an interruption, resumes where it stopped.
    """
    chosen = ZoneSettings(**settings)
    require_new_or_unfinished(Path(out), ZONE_FOLDER.manifest)
    sources = one_or_several(corpus)
    datasets, dev_documents = read_datasets(sources, tasks=tasks, label_maps=label_maps or {}, labels=labels, dev=dev)
    corpora = list(map(_described, datasets))
    loaded = Encoder.load(encoder_location(encoder), Device.choose(device, precision))
    log.info("Encoder: %s, %s, on %s.", encoder, "trained too" if chosen.finetune else "frozen", loaded.device)
    if not dev_documents:
        log.info("No documents are kept apart, so there will be no dev scores. Give --dev for some.")

    identity = asdict(chosen) | {
        "method": _METHOD_VERSION,
        "encoder": loaded.fingerprint(),
        "corpus": digest([(d.task, d.extra, [digest(repr(document)) for document in d.documents]) for d in datasets]),
    }
    with workspace(Path(out), identity, ZONE_FOLDER.manifest) as (work, result):
        training = ZoneTraining(datasets, loaded, chosen, work / "vectors")
        model, epochs = ZoneModel(training.classifier), len(training.epochs)
        if dev_documents:
            model.require_some_zone(dev_documents)
        training.run(checkpoint=work / "zones.safetensors", after_epoch=partial(_report, epochs))
        scores = {}
        if dev_documents:
            scores["dev"] = {"on": f"{len(dev_documents)} dev documents", **model.score(dev_documents).to_json()}
        card = {
            "encoder": display_name(encoder),
            "corpora": corpora,
            "settings": asdict(chosen)
            | {"epochs": epochs, "window": loaded.windower.size, "device": str(loaded.device)},
            "scores": scores,
        }
        model = ZoneModel(replace(model.classifier, stored_vectors=None), card)
        model.save(result)
    return model


def _report(epochs: int, epoch: int, loss: float) -> None:
    if (epochs - epoch) % math.ceil(epochs / _REPORTS) == 0:
        log.info("Epoch %d of %d: loss %.3f.", epoch, epochs, loss)


def _described(dataset: ZoneDataset) -> dict[str, object]:
    sentences = [sentence for document in dataset.documents for sentence in document.sentences]
    zoned = sum(bool(sentence.zones) for sentence in sentences)
    log.info(
        "%s: %s documents, %s sentences with %d zones; %s with none are only context.",
        *(dataset.name, f"{len(dataset.documents):,}", f"{zoned:,}", len(dataset.zones), f"{len(sentences) - zoned:,}"),
    )
    return {"name": dataset.name, "task": dataset.task, "documents": len(dataset.documents), "sentences": zoned}
