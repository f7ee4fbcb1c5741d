"""Training a small encoder and its head to give a teacher's tag probabilities."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn.utils.rnn import pad_sequence

from kbner.encoding.encoder import Encoder
from kbner.encoding.loop import Job, ParameterGroup, fit
from kbner.encoding.words import Indices, Words
from kbner.injection.trainable import default_learning_rate
from kbner.ner.chain import BEGIN, UNIT
from kbner.ner.head import Head, HeadShape
from kbner.ner.loss import soft_path_loss
from kbner.ner.tagger import TEMPERATURE

_TOKENS_PER_BATCH = 512
_GPU_BATCH_FACTOR = 8
_HEAD_LEARNING_RATE = 2e-3
# A student sees far more text than fine-tuning does, and takes larger steps than it could there.
_ENCODER_RATE_FACTOR = 3.5
_WEIGHT_DECAY = 0.01
_HINT_WEIGHT = 1.0
# What a window with no mention is worth, against an average one.
_EMPTY_WINDOW_WORTH = 0.1
_MOST_PASSES = 40
_TIMED_STEPS = 12
_WINDOWS_FOR_STANDARDISING = 32


@dataclass(frozen=True, slots=True)
class Lesson:
    """What a teacher made of each word of a text.

    `hints` condense its word vectors. Tags say little about most words, whereas a vector says as much about each.
    """

    words: Words
    features: NDArray[np.float16]
    chances: NDArray[np.float16]
    hints: NDArray[np.float16]


class StudentTraining:
    """`encoder` is trained in place, all but its token embeddings: most tokens would be met too seldom."""

    def __init__(self, lessons: Sequence[Lesson], encoder: Encoder, seed: int) -> None:
        self._encoder, self._seed, self._random = encoder, seed, np.random.default_rng(seed)
        self._units = [(lesson, window) for lesson in lessons for window in encoder.windower.windows(lesson.words)]
        self._lengths = np.array([len(window.ids) for _, window in self._units])
        starts = np.array([lesson.chances[w.words][..., [BEGIN, UNIT]].sum((0, 2), "f") for lesson, w in self._units])
        worth = starts @ (starts.sum(0) + 5) ** -0.5
        self._weights = np.sqrt(worth / max(worth.mean(), 1e-9) + _EMPTY_WINDOW_WORTH)

        torch.manual_seed(seed)
        first, device = lessons[0], encoder.device.torch_device
        shape = HeadShape(*encoder.vector_shape, first.features.shape[1], first.chances.shape[1], readers=1)
        self.head = Head(shape).to(device)
        self._to_hints = torch.nn.Linear(shape.vector_width, first.hints.shape[1]).to(device)
        sample = [self._units[index][1] for index in self._draw(_WINDOWS_FOR_STANDARDISING)]
        self.head.layer_groups.standardise_by(torch.cat(list(encoder.encode(sample))))
        tokens = _TOKENS_PER_BATCH * (1 if encoder.device.is_cpu else _GPU_BATCH_FACTOR)
        self._batch_size = max(tokens // encoder.windower.size, 1)

    def run_until(self, deadline: float) -> int:
        """Train for as many steps as a few timed ones say will fit before this `time.monotonic`. Return how many."""
        # The first steps pay for what is set up only once.
        self._run(2, "Warming up")
        started = time.monotonic()
        self._run(_TIMED_STEPS, "Timing")
        now = time.monotonic()
        fitting = int((deadline - now) / (now - started) * _TIMED_STEPS)
        steps = max(min(fitting, _MOST_PASSES * len(self._units) // self._batch_size), _TIMED_STEPS)
        self._run(steps, "Training the student", with_encoder=True)
        return steps

    def _run(self, steps: int, name: str, *, with_encoder: bool = False) -> None:
        # With no dropout: fresh text does its work, and drawing the random numbers would take a fifth of the time.
        model = self._encoder.model.eval()
        self.head.train(not self._encoder.device.is_cpu)  # cuDNN has no backward pass for an LSTM otherwise
        model.get_input_embeddings().requires_grad_(False)
        rate = _ENCODER_RATE_FACTOR * default_learning_rate(model.config) * with_encoder
        groups = [
            ParameterGroup([weights for weights in model.parameters() if weights.requires_grad], rate, _WEIGHT_DECAY),
            ParameterGroup([*self.head.parameters(), *self._to_hints.parameters()], _HEAD_LEARNING_RATE, _WEIGHT_DECAY),
        ]
        drawn = self._draw(steps * self._batch_size)
        # Windows of like length go together, or padding would take much of the time.
        batches = drawn[np.argsort(self._lengths[drawn] // 16, kind="stable")].reshape(steps, -1)
        fit(Job(name, groups, [list(self._random.permutation(batches))], self._loss, self._seed))

    def _draw(self, count: int) -> Indices:
        """Draw windows by their weights, each as near to its due number of times as can be."""
        marks = (np.arange(count) + self._random.random()) / count * self._weights.sum()
        return self._random.permutation(self._weights.cumsum().searchsorted(marks).clip(max=len(self._units) - 1))

    def _loss(self, batch: Indices) -> torch.Tensor:
        units, device = [self._units[index] for index in batch], self._encoder.device
        rows = [[torch.from_numpy(part[w.words]) for part in (x.features, x.chances, x.hints)] for x, w in units]
        features, chances, hints = (
            pad_sequence(list(parts), batch_first=True).to(device.torch_device).float()
            for parts in zip(*rows, strict=True)
        )
        groups = self.head.layer_groups(self._encoder.word_vectors([window for _, window in units]))
        with device.autocast():
            scores, guesses = self.head.read(groups, features), self._to_hints(groups[0])
        totals = chances.sum(-1, keepdim=True)
        padding = totals[..., 0] == 0
        # Rounding to 16 bits leaves sums a little off 1, and the loss would gain by inflating every score.
        tag_loss = soft_path_loss(scores / TEMPERATURE, chances / totals.clamp(min=0.5), padding).sum()
        is_word = ~padding[..., 0]
        hint_loss = ((guesses.float() - hints).square().mean(-1) * is_word).sum()
        loss: torch.Tensor = (tag_loss + _HINT_WEIGHT * hint_loss) / is_word.sum()
        return loss
