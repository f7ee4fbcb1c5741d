"""`kbner.distil`: a small, quick model from a large one and unlabelled text."""

import math
import random
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from kbner.corpus.inputs import Inputs
from kbner.defaults import DEFAULT_DISTILLATION_MINUTES, SMALL_ENCODER, SMALL_ENCODER_LAYERS
from kbner.document import Document
from kbner.encoding.device import Device
from kbner.encoding.encoder import Encoder
from kbner.encoding.loading import max_window
from kbner.encoding.loop import require_seed
from kbner.encoding.vector_store import VectorStore
from kbner.errors import KbnerError, UsageError
from kbner.files import new_folder, require_empty_folder
from kbner.ner.student import StudentTraining
from kbner.ner.tagger import Tagger
from kbner.pipeline.distillation.choosing import Passage, read_passages
from kbner.pipeline.distillation.teaching import Labelled, Labelling
from kbner.pipeline.model import Model
from kbner.pipeline.model_folder import load
from kbner.pipeline.monitor import score_model
from kbner.pipeline.sources import PathArgument, display_name, encoder_location, one_or_several
from kbner.pipeline.torch_parts import save_model
from kbner.relations.relater import Relater
from kbner.relations.schema import RelationSchema
from kbner.relations.training import relation_examples, train_pair_head

# Attention costs less in shorter windows.
_WINDOW = 128
_LABELLING_SHARE, _RELATION_SHARE = 0.33, 0.09
# What the relation classifier can learn from in its share of a minute.
_RELATION_CHARACTERS_PER_MINUTE, _RELATION_EPOCHS = 40_000, 6
_LEAST_PASSAGES = 20
_HELD_OUT_SHARE, _MOST_HELD_OUT = 0.1, 40


def distil(
    model: PathArgument,
    texts: PathArgument | Sequence[PathArgument],
    out: PathArgument,
    *,
    encoder: PathArgument = SMALL_ENCODER,
    layers: int | None = None,
    minutes: float = DEFAULT_DISTILLATION_MINUTES,
    seed: int = 0,
    device: str = "auto",
    precision: str = "auto",
) -> Model:
    """Train a student of `model` on `texts` in about `minutes`, save it in the new folder `out` and return it."""
    started = time.monotonic()
    if not 0 < minutes < math.inf:
        raise UsageError(f"minutes is {minutes}. Give a number above 0.")
    require_seed(seed)
    require_empty_folder(Path(out))
    sources = [Inputs([Path(text)]) for text in one_or_several(texts)]
    teacher = load(model, device=device, precision=precision)
    if not teacher.taggers:
        raise UsageError(f"{model} gives no probabilities to learn from. Train on its `kbner extract` output instead.")
    student = _student_encoder(encoder, layers, Device.choose(device, precision))
    passages, held_out = _set_apart(read_passages(sources), seed)

    labelling = Labelling(teacher, passages, seed)
    labelled = labelling.run_until(started + 60 * minutes * _LABELLING_SHARE)
    training = StudentTraining([item.lesson for item in labelled], student, seed)
    steps = training.run_until(started + 60 * minutes * (1 - _RELATION_SHARE * bool(teacher.relaters)))
    tagger = Tagger(student, training.head, labelling.teacher.channels, labelling.teacher.match_scheme)
    relaters = _relaters(labelled, student, minutes * _RELATION_CHARACTERS_PER_MINUTE, seed)
    result = replace(teacher, taggers=[tagger], relaters=relaters)

    settings = {
        "teacher": display_name(model),
        "minutes": minutes,
        "labelled_characters": sum(len(item.document.text) for item in labelled),
        "skipped_inputs": sum(source.failures for source in sources),
        "steps": steps,
        "layers": student.layers[0],
        "window": student.windower.size,
        "seed": seed,
        "device": str(student.device),
    }
    description = f"{len(held_out)} held-out passages, against the teacher's labels"
    scores = {"teacher": score_model(result, list(teacher.extract_many(held_out)), description)}
    card = _inherited(teacher.card) | {"encoder": display_name(encoder), "settings": settings, "scores": scores}
    with new_folder(Path(out)) as scratch:
        save_model(result := replace(result, card=card), scratch)
    return result


def _student_encoder(name: PathArgument, layers: int | None, device: Device) -> Encoder:
    """The head reads only the top layer, which is trained to hold all that it needs."""
    # MiniLM's top layers were trained to sum up sentences, and a student does better without them.
    depth = layers or (SMALL_ENCODER_LAYERS if name == SMALL_ENCODER else None)
    whole = Encoder.load(encoder_location(name), device, depth=depth)
    encoder = Encoder(whole.model, whole.tokenizer, device, min(_WINDOW, max_window(whole.model.config)))
    encoder.layers = whole.layers[-1:]
    return encoder


def _set_apart(passages: Sequence[Passage], seed: int) -> tuple[list[Passage], list[Document]]:
    if len(passages) < _LEAST_PASSAGES:
        raise KbnerError(
            f"The text makes {len(passages)} passages, and a student needs hundreds at least. Give more papers."
        )
    count = min(int(_HELD_OUT_SHARE * len(passages)), _MOST_HELD_OUT)
    apart = dict.fromkeys(random.Random(seed).sample(passages, count))
    documents = [Document(str(number), passage.text, title=passage.title) for number, passage in enumerate(apart)]
    return [passage for passage in passages if passage not in apart], documents


def _relaters(labelled: Sequence[Labelled], encoder: Encoder, characters: float, seed: int) -> list[Relater]:
    """Learn from the texts that are densest in relations."""
    chosen = []
    for item in sorted(labelled, key=lambda item: _relation_density(item.document), reverse=True):
        if characters > 0:
            chosen.append((item.document, item.lesson.words))
            characters -= len(item.document.text)
    if (schema := RelationSchema.learn(chosen)) is None:
        return []
    with tempfile.TemporaryDirectory(prefix="kbner-distil-") as folder:
        examples, store = relation_examples(chosen, schema, soft=True), VectorStore(Path(folder), encoder)
        relater = train_pair_head(
            examples, schema, encoder, store=store, seed=seed, epochs=_RELATION_EPOCHS, checkpoint=None
        )
    return [replace(relater, stored_vectors=None)]


def _relation_density(document: Document) -> float:
    return sum(relation.score or 0.0 for relation in document.relations) / len(document.text)


def _inherited(card: Mapping[str, Any]) -> dict[str, Any]:
    """A student knows what its teacher's corpora taught, so their licences go with it."""
    members = card.get("members", [card])
    corpora = {corpus["name"]: corpus for member in members for corpus in member["corpora"]}
    knowledge = next(filter(None, (member["knowledge_base"] for member in members)), None)
    return {"vocabulary": None, "knowledge_base": knowledge, "corpora": list(corpora.values())}
