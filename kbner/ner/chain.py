"""Mentions as paths of tags, and back.

Each channel tags every word as Outside, Begin, Inside, Last or Unit. Between two words a channel is either closed or
open, so a word is a 2 x 2 matrix of weights and a whole path is a product of such matrices.
"""

import numpy as np
from numpy.typing import NDArray

Scores = NDArray[np.float32]

OUTSIDE, BEGIN, INSIDE, LAST, UNIT = range(5)
TAG_COUNT = 5


def tag_probabilities(scores: Scores, *, open_start: bool = False, open_end: bool = False) -> Scores:
    """Turn scores of shape (words, channels, tags) into each tag's probability, over well-formed paths only.

    A mention may run past an open end, as it can where a passage stops before its document does.
    """
    # The floor keeps some well-formed path alive, however sure the model is of a malformed one.
    weights = np.exp(np.maximum(scores - scores.max(-1, keepdims=True), -60).astype(np.float64))
    outside, begin, inside, last, unit = np.moveaxis(weights, -1, 0)
    stay_closed = outside + unit
    # The odds of open against closed: before each word given the words before, and after it given the words after.
    before, after = np.full_like(begin, open_start), np.full_like(begin, open_end)
    for word in range(1, len(scores)):
        odds, at = before[word - 1], word - 1
        before[word] = (begin[at] + odds * inside[at]) / (stay_closed[at] + odds * last[at])
    for word in range(len(scores) - 1, 0, -1):
        odds = after[word]
        after[word - 1] = (last[word] + odds * inside[word]) / (stay_closed[word] + odds * begin[word])
    joint = np.stack([outside, begin * after, before * inside * after, before * last, unit], -1)
    probabilities: Scores = (joint / joint.sum(-1, keepdims=True)).astype(np.float32)
    return probabilities
