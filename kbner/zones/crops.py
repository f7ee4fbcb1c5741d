"""What each step of training reads: runs of consecutive sentences, some with their headings or position hidden."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from kbner.encoding.words import Indices
from kbner.zones.settings import ZoneSettings

# An epoch takes at most this many crops of the extra datasets for each of the main one.
_EXTRA_SHARE = 0.4
# Papers come without headings, and excerpts without a position, so the model must not lean on either.
_SHARE_WITHOUT_HEADINGS = 0.3
_SHARE_WITHOUT_POSITION = 0.3


@dataclass(frozen=True, slots=True)
class _Pace:
    crop_sentences: int
    batch_crops: int
    epochs: int
    least_steps: int


_FROZEN = _Pace(crop_sentences=32, batch_crops=8, epochs=20, least_steps=200)
_FINETUNING = _Pace(crop_sentences=16, batch_crops=2, epochs=5, least_steps=200)


@dataclass(frozen=True, slots=True)
class Crop:
    document: int
    sentences: Indices
    shows_position: bool
    shows_headings: bool


def plan_epochs(
    is_heading: Sequence[NDArray[np.bool_]],
    is_extra: Sequence[bool],
    settings: ZoneSettings,
    random: np.random.Generator,
) -> list[list[list[Crop]]]:
    """Return each epoch's batches. The first two arguments have an item for each document."""
    pace = _FINETUNING if settings.finetune else _FROZEN

    def crops(*, extra: bool) -> Iterator[Crop]:
        for document, headings in enumerate(is_heading):
            if is_extra[document] == extra:
                for run in _runs(len(headings), pace.crop_sentences, random):
                    yield _crop(document, run, headings[run], settings.context, random)

    def epoch() -> list[list[Crop]]:
        chosen, extras = list(crops(extra=False)), list(crops(extra=True))
        chosen += [extras[i] for i in random.permutation(len(extras))[: math.ceil(_EXTRA_SHARE * len(chosen))]]
        batches = np.array_split(random.permutation(len(chosen)), math.ceil(len(chosen) / pace.batch_crops))
        return [[chosen[index] for index in batch] for batch in batches]

    first = epoch()
    count = settings.epochs or max(pace.epochs, math.ceil(pace.least_steps / len(first)))
    return [first, *(epoch() for _ in range(count - 1))]


def _runs(count: int, size: int, random: np.random.Generator) -> list[Indices]:
    """Cut elsewhere each time, but leave whole a document that fits in one run."""
    first_cut = random.integers(1, size + 1) if count > size else count
    return np.split(np.arange(count), range(first_cut, count, size))


def _crop(
    document: int, run: Indices, is_heading: NDArray[np.bool_], context: bool, random: np.random.Generator
) -> Crop:
    if not context:
        return Crop(document, run, shows_position=False, shows_headings=False)
    shows_position = random.random() >= _SHARE_WITHOUT_POSITION
    shows_headings = random.random() >= _SHARE_WITHOUT_HEADINGS or bool(is_heading.all())
    return Crop(document, run if shows_headings else run[~is_heading], shows_position, shows_headings)
