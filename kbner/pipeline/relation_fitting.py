"""The relation stage of a training run."""

from pathlib import Path

from kbner.encoding.encoder import Encoder
from kbner.encoding.vector_store import VectorStore
from kbner.encoding.words import split_words
from kbner.pipeline.data import TrainingData
from kbner.pipeline.fitting import load_encoder
from kbner.pipeline.recipe import Recipe
from kbner.relations.relater import Relater
from kbner.relations.schema import RelationSchema
from kbner.relations.training import relation_examples, train_marker_head, train_pair_head


def fit_relaters(
    data: TrainingData, recipe: Recipe, encoder: Encoder, vector_folder: Path, checkpoint_folder: Path | None = None
) -> list[Relater]:
    """Train a relation classifier on the main corpora that have relations. `encoder` is the tagger's, as trained."""
    if recipe.relations == "none":
        return []
    # A corpus with no relations at all was not annotated for them, and says nothing of where there are none.
    parts = [part for part in data.main if any(document.relations for document in part.documents)]
    documents = [(document, split_words(document.mined_text)) for part in parts for document in part.documents]
    schema = RelationSchema.learn(documents)
    examples = relation_examples(documents, schema) if schema else []
    if schema is None or not any(example.targets[:, 1:].any() for example in examples):
        return []
    checkpoint = checkpoint_folder and checkpoint_folder / "relations.safetensors"
    seed, epochs = recipe.seed, recipe.relation_epochs
    if recipe.relations == "markers":
        own = load_encoder(recipe, encoder.device)
        return [train_marker_head(examples, schema, own, seed=seed, epochs=epochs, checkpoint=checkpoint)]
    store = VectorStore(vector_folder, encoder)
    return [train_pair_head(examples, schema, encoder, store=store, seed=seed, epochs=epochs, checkpoint=checkpoint)]
