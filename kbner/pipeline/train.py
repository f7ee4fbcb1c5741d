"""`kbner.train`: from corpora to a model folder."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from kbner.corpus.dataset import Documents
from kbner.corpus.published import PUBLISHED
from kbner.encoding.device import Device
from kbner.encoding.words import split_words
from kbner.injection.trainable import require_added_names
from kbner.kb.link_kinds import learn_link_kinds
from kbner.keys import digest
from kbner.ner.channels import count_out_of_reach
from kbner.pipeline.baseline import BaselineRecorder
from kbner.pipeline.data import TrainingData, read_training_data
from kbner.pipeline.fitting import Fitting, held_out, load_encoder
from kbner.pipeline.model import Model
from kbner.pipeline.monitor import DevMonitor, score_model
from kbner.pipeline.recipe import METHOD_VERSION, Recipe
from kbner.pipeline.relation_fitting import fit_relaters
from kbner.pipeline.sources import MANIFEST, KnowledgeSource, PathArgument, display_name, one_or_several, snapshot_of
from kbner.pipeline.torch_parts import save_model
from kbner.pipeline.workspace import require_new_or_unfinished, workspace
from kbner.progress import log
from kbner.vocab.record import VocabularyRecord


def train(
    corpus: PathArgument | Sequence[PathArgument],
    out: PathArgument,
    *,
    db: KnowledgeSource | None = None,
    dev: PathArgument | None = None,
    splits: PathArgument | None = None,
    label_maps: Mapping[str, PathArgument] | None = None,
    device: str = "auto",
    precision: str = "auto",
    **settings: Any,
) -> Model:
    """Train a model, save it in the new folder `out` and return it. `settings` are the fields of `Recipe`.

    The same call, after an interruption, resumes where it stopped.
    """
    recipe = Recipe(
        **{name: fspath(value) if isinstance(value, PathLike) else value for name, value in settings.items()}
    )
    require_new_or_unfinished(Path(out), MANIFEST)
    snapshot = None if db is None else snapshot_of(db)
    sources = one_or_several(corpus)
    data = read_training_data(sources, dev=dev, splits=splits, label_maps=label_maps or {}, transfer=recipe.transfer)
    encoder = load_encoder(recipe, Device.choose(device, precision))
    if recipe.new_rows_only or recipe.shared_vector:
        require_added_names(encoder.model.config)

    knowledge = snapshot.summary() if snapshot else None
    if knowledge:
        log.info(
            "Knowledge base: %s (%s names, fingerprint %s).",
            getattr(db, "path", db),
            f"{knowledge['names']:,}",
            knowledge["fingerprint"],
        )
    else:
        log.info("Knowledge base: none.")
    log.info(
        "Encoder: %s, %s, on %s.", recipe.encoder, "trained too" if recipe.updates_encoder else "frozen", encoder.device
    )
    dev_documents = data.dev or held_out(data, recipe)
    _describe(data, dev_documents)

    identity = asdict(recipe) | {
        "method": METHOD_VERSION,
        "encoder": encoder.fingerprint(),
        "corpus": data.fingerprint(),
        "corpus's relations": digest([list(map(repr, document.relations)) for document in data.main_documents]),
        "dev": len(dev_documents),
        "knowledge base": snapshot and snapshot.fingerprint,
    }
    with workspace(Path(out), identity, MANIFEST) as (work, result):
        monitor = DevMonitor(dev_documents, joins_training=not data.dev, file=work / "progress.json")
        link_kinds = learn_link_kinds(data.main_documents, snapshot) if snapshot else {}
        if snapshot:
            log.info("Labels that link to the knowledge base: %s.", ", ".join(link_kinds) or "none")
        recorder = BaselineRecorder(monitor, link_kinds, work / "baseline.json")
        model = Fitting(recipe, encoder, snapshot, work / "vectors", work).run(data, recorder)
        model = replace(model, relaters=fit_relaters(data, recipe, encoder, work / "vectors", work))
        scores = monitor.latest()["scores"]
        if data.dev and model.relaters:
            scores["dev"] = score_model(model, data.dev, scores["dev"]["on"])
        if data.test:
            scores["test"] = score_model(model, data.test, f"{len(data.test)} test documents")
        vocabulary = VocabularyRecord.of(encoder.model.config)
        card = {
            "encoder": display_name(recipe.encoder),
            "vocabulary": vocabulary
            and {"base_encoder": vocabulary.base_encoder, "extensions": list(map(asdict, vocabulary.extensions))},
            "knowledge_base": knowledge,
            "corpora": _corpora(data),
            "settings": {
                **{name: value for name, value in asdict(recipe).items() if name != "encoder"},
                **monitor.latest()["schedule"],
                "match_features": recipe.match_features and snapshot is not None,
                "relations": recipe.relations if model.relaters else "none",
                "window": encoder.windower.size,
                "device": str(encoder.device),
            },
            "scores": scores,
            "baseline": recorder.recorded(),
        }
        taggers = [replace(tagger, stored_vectors=None) for tagger in model.taggers]
        relaters = [replace(relater, stored_vectors=None) for relater in model.relaters]
        model = replace(model, taggers=taggers, relaters=relaters, card=card, link_kinds=link_kinds)
        save_model(model, result)
    return model


def _describe(data: TrainingData, dev: Documents) -> None:
    documents = data.main_documents
    mentions = sum(len(document.mentions) for document in documents)
    labels = {mention.label for document in documents for mention in document.mentions}
    log.info("Corpus: %s documents, %s mentions, %d labels.", f"{len(documents):,}", f"{mentions:,}", len(labels))
    for reason, count in count_out_of_reach(
        [(document, split_words(document.mined_text)) for document in documents]
    ).items():
        log.info("%d of them (%.1f %%) %s.", count, 100 * count / mentions, reason)
    if not dev:
        log.info("No documents are kept apart, so there will be no dev scores. Give --dev for some.")
    elif not data.dev:
        log.info("Dev scores come from %d held-out documents, which join training for the last third.", len(dev))


def _corpora(data: TrainingData) -> list[dict[str, object]]:
    return [
        {
            "name": display_name(part.name),
            "documents": len(part.documents),
            "mentions": sum(len(document.mentions) for document in part.documents),
            "licence": PUBLISHED[part.name].licence if part.name in PUBLISHED else "not stated",
        }
        for part in data.main + data.extra
    ]
