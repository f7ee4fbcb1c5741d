"""The one training loop: AdamW with warm-up, averaged weights, and checkpoints that resume exactly."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file

from kbner.errors import KbnerError, UsageError, first_line
from kbner.files import replacing
from kbner.progress import log, progress

Batch = TypeVar("Batch")

WARM_UP_SHARE = 0.05
FINAL_RATE_SHARE = 0.1
# The average of the weights looks back over about this share of all steps.
AVERAGING_SHARE = 0.1
SECONDS_BETWEEN_CHECKPOINTS = 20.0
_MAX_TIME_SHARE_OF_CHECKPOINTS = 0.03


@dataclass(frozen=True, slots=True)
class ParameterGroup:
    parameters: Sequence[torch.nn.Parameter]
    learning_rate: float
    weight_decay: float = 0.0


@dataclass(frozen=True, slots=True)
class Job(Generic[Batch]):
    """What to train. Each step is seeded by its number, so a resumed run needs no saved random state."""

    name: str
    groups: Sequence[ParameterGroup]
    epochs: Sequence[Sequence[Batch]]
    loss: Callable[[Batch], torch.Tensor]
    seed: int
    warm_up: float = WARM_UP_SHARE


def fit(
    job: Job[Batch], *, checkpoint: Path | None = None, after_epoch: Callable[[int, float], None] | None = None
) -> None:
    """Train, and leave the averaged weights in place. `after_epoch(number, mean loss)` sees them too."""
    total = sum(map(len, job.epochs))
    state = _State(job.groups, total, job.warm_up)
    if checkpoint and checkpoint.exists():
        state.restore(checkpoint)
        log.info("%s: resuming at step %d of %d.", job.name, state.step, total)
    due = time.monotonic() + SECONDS_BETWEEN_CHECKPOINTS
    with progress(job.name, total - state.step) as advance:
        end = 0
        for number, batches in enumerate(job.epochs, 1):
            start, end = end, end + len(batches)
            losses = []
            for batch in batches[state.step - start :]:
                torch.manual_seed(int(np.random.SeedSequence([job.seed, state.step]).generate_state(1)[0]))
                losses.append(state.take_step(job.loss(batch)))
                advance(1)
                if state.step == end and after_epoch:
                    with state.averaged():
                        after_epoch(number, float(np.mean(losses)))
                if checkpoint and ((now := time.monotonic()) >= due or state.step == total):
                    state.save(checkpoint)
                    cost = time.monotonic() - now
                    due = now + max(SECONDS_BETWEEN_CHECKPOINTS, cost / _MAX_TIME_SHARE_OF_CHECKPOINTS)
    state.swap_with_average()


class _State:
    def __init__(self, groups: Sequence[ParameterGroup], total: int, warm_up: float) -> None:
        self.step, self._total, self._warm_up = 0, total, warm_up
        self._groups = [group for group in groups if group.parameters]
        self._parameters = [parameter for group in groups for parameter in group.parameters]
        self._average = [parameter.detach().clone() for parameter in self._parameters]
        self._optimizer = torch.optim.AdamW(
            [{"params": list(group.parameters), "weight_decay": group.weight_decay} for group in self._groups],
            betas=(0.9, 0.98),
            fused=True,
        )

    def take_step(self, loss: torch.Tensor) -> float:
        value = loss.item()
        if not np.isfinite(value):
            raise KbnerError(f"Training diverged at step {self.step + 1}. Lower the learning rate.")
        self.step += 1
        done = self.step / self._total
        scale = min(done / self._warm_up if self._warm_up else 1, 1 - (1 - FINAL_RATE_SHARE) * done)
        for settings, group in zip(self._optimizer.param_groups, self._groups, strict=True):
            settings["lr"] = scale * group.learning_rate
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self._parameters, 1.0, foreach=True)
        self._optimizer.step()
        self._optimizer.zero_grad()
        memory = max(1.0, min(self.step / 2, AVERAGING_SHARE * self._total))
        with torch.no_grad():
            for average, parameter in zip(self._average, self._parameters, strict=True):
                average.lerp_(parameter, 1 / memory)
        return value

    def swap_with_average(self) -> None:
        for index, parameter in enumerate(self._parameters):
            parameter.data, self._average[index] = self._average[index], parameter.data

    @contextmanager
    def averaged(self) -> Iterator[None]:
        self.swap_with_average()
        yield
        self.swap_with_average()

    def save(self, path: Path) -> None:
        tensors = {"step": torch.tensor(self.step)}
        for index, parameter in enumerate(self._parameters):
            parts = {"value": parameter, "average": self._average[index], **self._optimizer.state[parameter]}
            tensors |= {f"{index}.{name}": part.detach().cpu().contiguous() for name, part in parts.items()}
        with replacing(path) as scratch:
            save_file(tensors, scratch)

    def restore(self, path: Path) -> None:
        try:
            tensors = load_file(path)
            self.step = int(tensors["step"])
            for index, parameter in enumerate(self._parameters):
                parameter.data.copy_(tensors[f"{index}.value"])
                self._average[index].copy_(tensors[f"{index}.average"])
                if f"{index}.step" in tensors:
                    self._optimizer.state[parameter] = {
                        name: tensors[f"{index}.{name}"].to(parameter.device, copy=True)
                        for name in ("step", "exp_avg", "exp_avg_sq")
                    }
        except (SafetensorError, KeyError, RuntimeError) as error:
            raise KbnerError(
                f"The checkpoint {path} is damaged ({first_line(error)}). Delete it to start over."
            ) from None


def require_seed(seed: int) -> None:
    if not 0 <= seed < 2**64:
        raise UsageError(f"seed is {seed}. Give 0 or more, and less than 2**64.")
