"""How long a comparison will take, from a few seconds of the same work on this machine."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import torch

from kbner.corpus.dataset import Documents
from kbner.encoding.encoder import Encoder
from kbner.encoding.vector_store import VectorStore
from kbner.encoding.words import split_words
from kbner.ner.crops import CROP_WORDS
from kbner.ner.head import Head, HeadShape
from kbner.ner.loss import path_loss
from kbner.ner.schedule import Schedule
from kbner.pipeline.comparison.bench import Bench, Task
from kbner.pipeline.fitting import extra_parts

# A training step costs this many of the encoder's forward passes: with its weights trained, and with only some rows.
_FINETUNING_PASSES = 4.5
_NEW_ROWS_PASSES = 2.8
_SAMPLE_WINDOWS = 3
_SAMPLE_CROPS = 16
_SECONDS_TO_PREPARE_A_WORD = 3e-5


@dataclass(frozen=True, slots=True)
class _Speed:
    """Seconds per word."""

    encoder: float
    head: float
    words_per_window: float


def expectation(tasks: Sequence[Task], bench: Bench, processes: int) -> str:
    """Return a sentence to follow another, or nothing if only language models are to be asked."""
    if not (trained := [task for task in tasks if not task.member.few_shot]):
        return ""
    besides = ", besides the language models' time" if len(trained) < len(tasks) else ""
    return f" Expect about {in_words(expected_seconds(trained, bench) / min(processes, len(trained)))}{besides}."


def expected_seconds(tasks: Sequence[Task], bench: Bench) -> float:
    word_count = cache(lambda text: len(split_words(text)))
    speeds: dict[Encoder, _Speed] = {}
    to_store: dict[Encoder, set[str]] = {}

    def words(documents: Documents) -> int:
        return sum(word_count(document.text) for document in documents)

    total = 0.0
    for task in tasks:
        recipe, data = task.recipe, task.data
        encoder = bench.frozen_encoder(recipe.encoder, recipe.window)
        if encoder not in speeds:
            speeds[encoder] = _measure(encoder, task)
        speed = speeds[encoder]
        extra_documents = tuple(document for part in extra_parts(data, recipe) for document in part.documents)
        main, extra = words(data.main_documents), words(extra_documents)
        copies = main * recipe.augment
        unit = speed.words_per_window if recipe.updates_encoder else CROP_WORDS
        schedule = Schedule.for_corpus(main, round(main / unit) + 1, recipe)
        read = schedule.epochs * (main + min(extra + copies, main))
        head_passes = min(schedule.readers, len(encoder.layers)) * (1 + schedule.adversarial)
        passes = 0.0
        if recipe.updates_encoder:
            passes = read * (_NEW_ROWS_PASSES if recipe.new_rows_only else _FINETUNING_PASSES) + words(data.test)
        elif recipe.transfer == "encoder":
            passes = main + words(data.test)
        else:
            passes = copies
            to_store.setdefault(encoder, set()).update(
                d.text for d in data.main_documents + extra_documents + data.test
            )
        if recipe.transfer == "encoder":
            first = Schedule.for_corpus(extra, round(extra / speed.words_per_window) + 1, recipe.for_first_stage())
            passes += first.epochs * extra * _FINETUNING_PASSES
        stages = 2 if recipe.transfer == "silver" else 1
        total += (
            stages * (passes * speed.encoder + read * head_passes * speed.head)
            + (main + extra) * _SECONDS_TO_PREPARE_A_WORD
        )

    for encoder, texts in to_store.items():
        windows = [window for text in texts for window in encoder.windower.windows(split_words(text))]
        missing = VectorStore(bench.vector_folder, encoder).missing(windows)
        total += sum(window.core.stop - window.core.start for window in missing) * speeds[encoder].encoder
    return total


def _measure(encoder: Encoder, task: Task) -> _Speed:
    longest = max((document.text for document in task.data.main_documents), key=len)
    windows = encoder.windower.windows(split_words(longest[:20_000]))[:_SAMPLE_WINDOWS]
    words = sum(window.core.stop - window.core.start for window in windows)

    device = encoder.device
    channels = len(task.data.main[0].labels)
    head = Head(HeadShape(*encoder.vector_shape, 1, channels, readers=1), 0.1).to(device.torch_device)
    batch = torch.zeros(_SAMPLE_CROPS, CROP_WORDS, *encoder.vector_shape, device=device.torch_device)

    def head_step() -> None:
        with device.autocast():
            scores = head(batch, batch[:, :, 0, :1])
        path_loss(scores, torch.zeros_like(scores[..., 0], dtype=torch.long)).sum().backward()

    return _Speed(
        encoder=_seconds(lambda: [vectors.cpu() for vectors in encoder.encode(windows)]) / words,
        head=_seconds(head_step) / (_SAMPLE_CROPS * CROP_WORDS),
        words_per_window=words / len(windows),
    )


def _seconds(work: Callable[[], object]) -> float:
    work()  # the first call pays for set-up
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def in_words(seconds: float) -> str:
    if seconds < 90:
        return f"{max(round(seconds, -1), 10):.0f} seconds"
    return f"{seconds / 60:.0f} minutes" if seconds < 90 * 60 else f"{seconds / 3600:.1f} hours"
