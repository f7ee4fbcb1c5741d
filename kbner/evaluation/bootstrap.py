"""How sure a difference in F1 is: a paired bootstrap over documents and runs."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

SAMPLES = 2000


@dataclass(frozen=True, slots=True)
class Difference:
    """A mean difference in points of F1, with its 95 % interval. The ends are infinite when nothing can be said."""

    mean: float
    low: float
    high: float

    @property
    def is_clear(self) -> bool:
        return self.low > 0 or self.high < 0


def run_f1s(folds: Sequence[Array]) -> Array:
    """Return the F1 of each run that has something to score. A fold is (runs, documents, [hits, gold + predicted])."""
    f1s: Array = np.concatenate([_f1(fold.sum(1)) for fold in folds])
    return np.extract(~np.isnan(f1s), f1s)


def paired_difference(
    arm: Sequence[Array], baseline: Sequence[Array], *, samples: int = SAMPLES, seed: int = 0
) -> Difference:
    """Compare two arms' mean F1 over runs. Both are lists of folds, as for `run_f1s`, with the same runs and documents.

    Each fold's documents and runs are resampled, the same way for both arms. Resampling both at once would count the
    noise of single (run, document) cells three times, and hardly ever find a difference. So documents give the
    variance, and runs add only what they show beyond that noise.
    """
    from scipy.stats import t as student

    random = np.random.default_rng(seed)
    documents = [_weights(fold.shape[1], samples, random) for fold in arm]
    runs = [_weights(fold.shape[0], samples, random) for fold in arm]
    all_documents, all_runs = ([np.ones((1, weights.shape[1])) for weights in drawn] for drawn in (documents, runs))

    def difference(document_weights: Sequence[Array], run_weights: Sequence[Array]) -> Array:
        return _mean_f1(arm, document_weights, run_weights) - _mean_f1(baseline, document_weights, run_weights)

    observed = float(difference(all_documents, all_runs)[0])
    document_freedom, run_freedom = (sum(fold.shape[axis] - 1 for fold in arm) for axis in (1, 0))
    by_documents, by_runs = difference(documents, all_runs), difference(all_documents, runs)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # a label may be absent from every draw
        cell_variance = float(np.nanvar(difference(documents, runs) - by_documents - by_runs))
        document_variance, run_variance = float(np.nanvar(by_documents)), float(np.nanvar(by_runs))
    variance = document_variance + max(run_variance - cell_variance, 0.0)
    if not document_freedom or np.isnan(variance):
        return Difference(observed, -np.inf, np.inf)
    if not variance:
        return Difference(observed, observed, observed)
    # Satterthwaite's degrees of freedom, which widen the interval when it rests on few documents or few runs.
    spread = document_variance**2 / document_freedom + (variance - document_variance) ** 2 / max(run_freedom, 1)
    margin = float(student.ppf(0.975, variance**2 / spread) * np.sqrt(variance))
    return Difference(observed, observed - margin, observed + margin)


def _weights(count: int, samples: int, random: np.random.Generator) -> Array:
    """Draw one fewer than `count`, and rescale: a plain bootstrap of a handful has too little variance."""
    if count == 1:
        return np.ones((samples, 1))
    return random.multinomial(count - 1, np.full(count, 1 / count), samples) * count / (count - 1)


def _mean_f1(folds: Sequence[Array], document_weights: Sequence[Array], run_weights: Sequence[Array]) -> Array:
    total = weight = np.zeros(1)
    for fold, documents, runs in zip(folds, document_weights, run_weights, strict=True):
        f1s = _f1(np.tensordot(documents, fold, (1, 1)))
        total = total + (runs * np.nan_to_num(f1s)).sum(1)
        weight = weight + (runs * ~np.isnan(f1s)).sum(1)
    with np.errstate(invalid="ignore"):
        return total / weight


def _f1(counts: Array) -> Array:
    with np.errstate(invalid="ignore"):
        return 200 * counts[..., 0] / counts[..., 1]
