"""ML-ROS, random oversampling for several labels at once (Charte et al., 2015)."""

import numpy as np
from numpy.typing import NDArray

from kbner.encoding.words import Indices


def ml_ros(labels: NDArray[np.bool_], share: float, random: np.random.Generator) -> Indices:
    """Return how many clones to make of each row of (sentences, labels), at most `share` of the rows in all.

    A label's imbalance is the commonest label's count over its own. Those above the corpus's mean take turns to have
    a sentence cloned, and each drops out once it has come down to that mean.
    """
    labels = labels[:, labels.any(0)]
    counts, clones = labels.sum(0), np.zeros(len(labels), dtype=np.int64)
    mean_imbalance = np.mean(counts.max() / counts)
    bags = {label: np.flatnonzero(column) for label, column in enumerate(labels.T)}
    left = int(share * len(labels))
    while left and (bags := {k: bag for k, bag in bags.items() if counts.max() / counts[k] > mean_imbalance}):
        for bag in list(bags.values())[:left]:
            row = random.choice(bag)
            clones[row] += 1
            counts += labels[row]
            left -= 1
    return clones
