"""`kbner.adapt`: masked-LM training on a user's papers and the registries' descriptions."""

import heapq
import math
import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from os import fspath
from pathlib import Path

from kbner.corpus.inputs import Inputs
from kbner.defaults import DEFAULT_ADAPTATION_TOKENS, DEFAULT_ENCODER
from kbner.encoding.device import Device
from kbner.encoding.encoder import DEFAULT_WINDOW_LIMIT
from kbner.encoding.loading import load_masked_lm, load_tokenizer, max_window, save_encoder
from kbner.encoding.loop import Job, ParameterGroup, fit, require_seed
from kbner.encoding.windows import Window, Windower
from kbner.encoding.words import split_words
from kbner.errors import KbnerError, UsageError
from kbner.injection.masked_lm import MaskedLanguageModel
from kbner.injection.trainable import NEW_ROW_LEARNING_RATE, default_learning_rate
from kbner.kb.snapshot import require_names
from kbner.keys import digest
from kbner.pipeline.recipe import METHOD_VERSION
from kbner.pipeline.sources import KnowledgeSource, PathArgument, encoder_location, one_or_several, opened
from kbner.pipeline.workspace import require_new_or_unfinished, workspace
from kbner.progress import log, track

_WINDOWS_PER_BATCH = 8
_MAX_EPOCHS = 10
_HELD_OUT_SHARE = 0.05
_MAX_HELD_OUT = 48
_DESCRIPTIONS_PER_TEXT = 200
_LAST_FILE = "config.json"


@dataclass(frozen=True, slots=True)
class AdaptationReport:
    """The losses are on windows that were not trained on. `skipped` counts the inputs that could not be read."""

    paper_windows: int
    description_windows: int
    tokens_read: int
    loss_before: float
    loss_after: float
    skipped: int


def adapt(
    texts: PathArgument | Sequence[PathArgument],
    out: PathArgument,
    *,
    db: KnowledgeSource | None = None,
    encoder: PathArgument = DEFAULT_ENCODER,
    tokens: int = DEFAULT_ADAPTATION_TOKENS,
    learning_rate: float | None = None,
    seed: int = 0,
    device: str = "auto",
    precision: str = "auto",
) -> AdaptationReport:
    """Train `encoder` to fill in hidden words, reading about `tokens` tokens, and write it to the new folder `out`.

    The same call, after an interruption, resumes where it stopped.
    """
    require_new_or_unfinished(Path(out), _LAST_FILE)
    require_seed(seed)
    if tokens <= 0 or (learning_rate is not None and not learning_rate > 0):
        raise UsageError("tokens and the learning rate must be above 0. Correct them.")
    inputs = Inputs([fspath(text) for text in one_or_several(texts)])
    chance = random.Random(seed)
    descriptions = [] if db is None else _descriptions(db, chance)
    location, chosen_device = encoder_location(encoder), Device.choose(device, precision)
    tokenizer = load_tokenizer(location)
    model, has_trained_head = load_masked_lm(location, seed)
    if not has_trained_head:
        log.warning("%s has no masked-LM head. A new one is trained, which takes more text to pay off.", encoder)

    windower = Windower(tokenizer.backend_tokenizer, min(max_window(model.config), DEFAULT_WINDOW_LIMIT))
    wanted = math.ceil(tokens / windower.size) + _MAX_HELD_OUT
    mined = (document.mined_text for document in track(inputs, "Reading", inputs.count))
    papers = _sample(_windows(mined, windower), wanted, chance)
    # Descriptions are a register of their own, so they never outweigh the papers.
    described = list(islice(_windows(descriptions, windower), min(len(papers) or wanted, wanted)))
    windows = chance.sample(papers + described, len(papers) + len(described))
    if len(windows) < 2:
        raise KbnerError(
            "There is too little text to adapt on. Give more papers, or a knowledge base with descriptions."
        )
    apart = min(math.ceil(_HELD_OUT_SHARE * len(windows)), _MAX_HELD_OUT)
    held_out, epochs = _batches(windows[:apart]), _epochs(windows[apart:], tokens, chance)

    language_model = MaskedLanguageModel(model.to(chosen_device.torch_device), tokenizer, chosen_device)
    rate = learning_rate or default_learning_rate(model.config)
    body = set(model.base_model.parameters())
    groups = [
        ParameterGroup([p for p in model.parameters() if p in body], rate, 0.01),
        ParameterGroup(
            [p for p in model.parameters() if p not in body], rate if has_trained_head else NEW_ROW_LEARNING_RATE
        ),
    ]
    identity = {
        "method": METHOD_VERSION,
        "encoder": location,
        "text": digest([digest(window.ids.tolist()) for window in windows]),
        "settings": [tokens, rate, seed],
    }
    with workspace(Path(out), identity, _LAST_FILE) as (work, result):
        before = language_model.mean_loss(held_out)
        model.train()
        fit(Job("Adapting", groups, epochs, language_model.loss, seed), checkpoint=work / "checkpoint.safetensors")
        after = language_model.mean_loss(held_out)
        save_encoder(model, tokenizer, result)
    read = sum(len(window.ids) for epoch in epochs for batch in epoch for window in batch)
    return AdaptationReport(len(papers), len(described), read, before, after, inputs.failures)


def _descriptions(db: KnowledgeSource, chance: random.Random) -> list[str]:
    with opened(db) as knowledge_base:
        require_names(knowledge_base)
        entries = {entry.description: entry.name for entry in knowledge_base.entries() if entry.description}
    lines = [text if name.lower() in text.lower() else f"{name}: {text}" for text, name in entries.items()]
    chance.shuffle(lines)
    return [
        "\n".join(lines[start : start + _DESCRIPTIONS_PER_TEXT])
        for start in range(0, len(lines), _DESCRIPTIONS_PER_TEXT)
    ]


def _windows(texts: Iterable[str], windower: Windower) -> Iterator[Window]:
    for text in texts:
        yield from (w for w in windower.windows(split_words(text)) if (w.first_pieces < w.end_pieces).any())


def _sample(windows: Iterable[Window], count: int, chance: random.Random) -> list[Window]:
    """Draw evenly from any amount of text, holding only `count` windows at a time."""
    return heapq.nsmallest(count, windows, key=lambda _: chance.random())


def _epochs(windows: Sequence[Window], tokens: int, chance: random.Random) -> list[list[Sequence[Window]]]:
    epochs: list[list[Sequence[Window]]] = []
    while tokens > 0 and len(epochs) < _MAX_EPOCHS:
        epochs.append([])
        for batch in _batches(chance.sample(windows, len(windows))):
            if tokens > 0:
                epochs[-1].append(batch)
                tokens -= sum(len(window.ids) for window in batch)
    return epochs


def _batches(windows: Sequence[Window]) -> list[Sequence[Window]]:
    return [windows[start : start + _WINDOWS_PER_BATCH] for start in range(0, len(windows), _WINDOWS_PER_BATCH)]
