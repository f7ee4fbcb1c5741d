"""`kbner.ensemble`: several models as one."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from kbner.encoding.encoder import Encoder
from kbner.errors import UsageError
from kbner.files import new_folder, require_empty_folder
from kbner.kb.link_kinds import merge_link_kinds
from kbner.ner.habits import Habits
from kbner.pipeline.model import Model
from kbner.pipeline.model_folder import load
from kbner.pipeline.sources import KnowledgeSource, PathArgument
from kbner.pipeline.torch_parts import TorchParts, save_model
from kbner.progress import track


def ensemble(models: Sequence[PathArgument], out: PathArgument, *, db: KnowledgeSource | None = None) -> Model:
    """Save a soft vote of `models` in the new folder `out`, and return it. Identical encoders are kept and run once."""
    require_empty_folder(Path(out))
    if len(models) < 2:
        raise UsageError("A vote needs at least two models. Name another.")
    encoders: dict[str, Encoder] = {}
    members = []
    for folder in track(models, "Loading models"):
        model = load(folder)
        own = TorchParts.of(model, folder).encoders.values()
        shared: dict[object, Encoder] = {
            encoder: encoders.setdefault(encoder.fingerprint(), encoder) for encoder in own
        }
        taggers = [replace(tagger, encoder=shared[tagger.encoder]) for tagger in model.taggers]
        relaters = [replace(relater, encoder=shared[relater.encoder]) for relater in model.relaters]
        members.append(replace(model, taggers=taggers, relaters=relaters))
    snapshots = {model.snapshot.fingerprint: model.snapshot for model in members if model.snapshot}
    if db is None and len(snapshots) > 1:
        raise UsageError("These models were trained with different knowledge bases. Give --db for the one to keep.")
    combined = Model(
        [tagger for model in members for tagger in model.taggers],
        next(iter(snapshots.values()), None),
        Habits.merge([model.habits for model in members]),
        {"members": [card for model in members for card in model.card.get("members", [model.card])]},
        merge_link_kinds(model.link_kinds for model in members),
        [relater for model in members for relater in model.relaters],
    )
    if db is not None:
        combined = combined.with_knowledge_base(db)
    with new_folder(Path(out)) as scratch:
        save_model(combined, scratch)
    return combined
