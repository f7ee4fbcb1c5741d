"""Training a relation classifier on gold mentions."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import torch
from torch.nn.functional import cross_entropy

from kbner.document import Document
from kbner.encoding.encoder import Encoder
from kbner.encoding.loop import Job, ParameterGroup, fit
from kbner.encoding.vector_store import VectorStore
from kbner.encoding.words import Indices, Words
from kbner.injection.trainable import NEW_ROW_LEARNING_RATE, trainable_parts
from kbner.ner.schedule import weight_decay
from kbner.progress import log
from kbner.relations.chunks import PairInputs, chunks
from kbner.relations.marker_head import MarkerHead, MarkerHeadShape
from kbner.relations.markers import marked_pairs, marker_inputs
from kbner.relations.noise import with_mistakes
from kbner.relations.pair_head import PairHead, PairHeadShape
from kbner.relations.pairs import NO_RELATION, Pairs
from kbner.relations.relater import Relater
from kbner.relations.schema import RelationSchema

# A corpus of up to this many chunks is short of data rather than of time, and gets the costlier training.
_LARGEST_SMALL_CORPUS = 250
_LEARNING_RATE = 3e-3
# Epochs on a corpus of this many chunks. A larger one gets fewer, and a smaller one more.
_PAIR_EPOCHS, _REFERENCE_CHUNKS = 25, 50
_CHUNKS_FOR_STANDARDISING = 32
_MARKER_EPOCHS, _MARKER_LEAST_STEPS, _MARKER_BATCH = 5, 200, 16
_NEGATIVES_PER_POSITIVE = 3
# The size of an adversarial change, in standard deviations of a vector's components.
_NUDGE = 0.05

# A chunk: its words' rows in the store, its inputs and its targets.
_Item = tuple[Indices, PairInputs, np.ndarray]


@dataclass(frozen=True, slots=True)
class RelationExample:
    """With `soft`, the document's relations are only as likely as their scores."""

    document: Document
    words: Words
    pairs: Pairs
    targets: np.ndarray
    soft: bool

    @classmethod
    def of(cls, document: Document, words: Words, schema: RelationSchema, *, soft: bool = False) -> Self:
        pairs = Pairs.of(document, words, schema)
        return cls(document, words, pairs, pairs.targets(document.relations, schema, soft=soft), soft)


def relation_examples(
    documents: Sequence[tuple[Document, Words]], schema: RelationSchema, *, soft: bool = False
) -> list[RelationExample]:
    """Return the documents that have candidate pairs, and say how many gold relations are not among them."""
    every = (RelationExample.of(document, words, schema, soft=soft) for document, words in documents)
    examples = [example for example in every if len(example.pairs)]
    total = sum(len(set(document.relations)) for document, _ in documents)
    reached = sum(np.count_nonzero(example.targets[:, 1:]) for example in examples)
    if not soft:
        log.info(
            "Relations: %d of %d types; %d lie too far apart to be learnt.", total, len(schema.types), total - reached
        )
    return examples


def train_pair_head(
    examples: Sequence[RelationExample],
    schema: RelationSchema,
    encoder: Encoder,
    *,
    store: VectorStore,
    seed: int,
    epochs: int | None,
    checkpoint: Path | None,
) -> Relater:
    device = encoder.device.torch_device
    windows = [encoder.windower.windows(example.words) for example in examples]
    store.rows_of([window for of_document in windows for window in of_document])
    word_rows = [store.core_rows(of_document) for of_document in windows]
    rows = store.rows()
    torch.manual_seed(seed)
    random = np.random.default_rng(seed)

    def items_of(of_examples: Iterable[RelationExample]) -> list[_Item]:
        return [
            (row_of_word[chunk.words], chunk.inputs, example.targets[chunk.rows])
            for example, row_of_word in zip(of_examples, word_rows, strict=True)
            for chunk in chunks(example.pairs, example.words, len(schema.labels))
        ]

    def vectors(places: Indices) -> torch.Tensor:
        return torch.from_numpy(rows[places]).to(device).float()

    items = items_of(examples)
    # A teacher's labels come with its mistakes, and in any amount.
    is_small = len(items) <= _LARGEST_SMALL_CORPUS and not examples[0].soft
    sizes = (len(schema.labels), len(schema.types), items[0][1].features.shape[1])
    head = PairHead(PairHeadShape(*encoder.vector_shape, *sizes, len(encoder.layers) if is_small else 1)).to(device)
    sample = random.permutation(len(items))[:_CHUNKS_FOR_STANDARDISING]
    head.layer_groups.standardise_by(vectors(np.concatenate([items[index][0] for index in sample])))
    mean_pairs = sum(len(example.pairs) for example in examples) / len(items)

    def loss_on(read: torch.Tensor, item: _Item) -> torch.Tensor:
        *inputs, targets = head.tensors(*item[1], item[2])
        scores = head(head.narrow(read), *inputs)
        # Summed, not averaged, so that a pair counts the same in a small chunk as in a large one.
        return cross_entropy(scores.flatten(0, 1), targets.repeat(len(scores), 1), reduction="sum") * 4 / mean_pairs

    def loss(item: _Item) -> torch.Tensor:
        read = vectors(item[0])
        if not is_small:
            return loss_on(read, item)
        # The chunk is learnt twice: as it is, here, and then nudged in the direction that hurts most.
        loss_on(read.requires_grad_(), item).backward()
        assert read.grad is not None
        spread = head.layer_groups.spread
        direction = read.grad * spread
        size = direction.square().mean((0, 2), keepdim=True).sqrt().clamp(min=1e-12)
        return loss_on(read.detach() + _NUDGE * spread * direction / size, item)

    def epoch(number: int) -> list[_Item]:
        noisy = (RelationExample.of(with_mistakes(e.document, schema, random), e.words, schema) for e in examples)
        chosen = (is_small and number and items_of(noisy)) or items
        return [chosen[index] for index in random.permutation(len(chosen))]

    epochs = epochs or math.ceil(_PAIR_EPOCHS * (_REFERENCE_CHUNKS / len(items)) ** 0.35)
    plan = [epoch(number) for number in range(epochs)]
    group = ParameterGroup(list(head.parameters()), _LEARNING_RATE, weight_decay(_LEARNING_RATE, epochs * len(items)))
    fit(Job("Training relations", [group], plan, loss, seed), checkpoint=checkpoint)
    return Relater(encoder, head, schema, "pairs", store)


def train_marker_head(
    examples: Sequence[RelationExample],
    schema: RelationSchema,
    encoder: Encoder,
    *,
    seed: int,
    epochs: int | None,
    checkpoint: Path | None,
) -> Relater:
    """Fine-tune `encoder`, in place, together with the markers."""
    device = encoder.device.torch_device
    marked = [pair for example in examples for pair in marked_pairs(example.pairs, example.words, encoder.windower)]
    targets = np.concatenate([example.targets for example in examples])
    unrelated = targets[:, NO_RELATION] == 1
    positives, negatives = np.flatnonzero(~unrelated), np.flatnonzero(unrelated)
    # Each pair costs a pass of the encoder, so an epoch draws some of the negatives, and they count for more.
    drawn = min(len(negatives), _NEGATIVES_PER_POSITIVE * len(positives))
    weights = np.where(unrelated, math.sqrt(len(negatives) / max(drawn, 1)), 1).astype(np.float32)

    torch.manual_seed(seed)
    random = np.random.default_rng(seed)
    head = MarkerHead(MarkerHeadShape(encoder.vector_shape[1], len(schema.labels), len(schema.types)), encoder).to(
        device
    )
    head.start_from(schema.labels)
    steps = math.ceil((len(positives) + drawn) / _MARKER_BATCH)

    def epoch() -> list[Indices]:
        chosen = random.permutation(np.concatenate([positives, random.permutation(negatives)[:drawn]]))
        # Pairs of like length go together, or padding would take most of the time.
        batches = np.array_split(np.array(sorted(chosen, key=lambda index: len(marked[index].ids) // 16)), steps)
        return [batches[index] for index in random.permutation(steps)]

    def loss(batch: Indices) -> torch.Tensor:
        scores = head(*head.tensors(*marker_inputs([marked[index] for index in batch])))
        wanted, weight = (torch.from_numpy(array[batch]).to(device) for array in (targets, weights))
        return (cross_entropy(scores, wanted, reduction="none") * weight).mean()

    plan = [epoch() for _ in range(epochs or max(_MARKER_EPOCHS, math.ceil(_MARKER_LEAST_STEPS / steps)))]
    ids = np.unique(np.concatenate([pair.ids for pair in marked]).clip(min=0))
    with trainable_parts(encoder.model.train(), ids, new_rows_only=False) as groups:
        groups.append(ParameterGroup(list(head.parameters()), NEW_ROW_LEARNING_RATE))
        fit(Job("Training relations", groups, plan, loss, seed), checkpoint=checkpoint)
    return Relater(encoder, head, schema, "markers")
