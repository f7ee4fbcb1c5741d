"""Mentions as paths of tags, and back.

Each channel tags every word as Outside, Begin, Inside, Last or Unit. Between two words a channel is either closed or
open, so a word is a 2 x 2 matrix of weights and a whole path is a product of such matrices.
"""

from collections.abc import Sequence
from itertools import product

import numpy as np
from numpy.typing import NDArray

Scores = NDArray[np.float32]

OUTSIDE, BEGIN, INSIDE, LAST, UNIT = range(5)
TAG_COUNT = 5


def tag_probabilities(scores: Scores, *, open_start: bool = False, open_end: bool = False) -> Scores:
    """Turn scores of shape (words, channels, tags) into each tag's probability, over well-formed paths only.

    A mention may run past an open end, as it can where a passage stops before its document does.
    """
    by_tag = np.ascontiguousarray(np.moveaxis(scores, -1, 0), dtype=np.float32)
    # The floor keeps some well-formed path alive, however sure the model is of a malformed one.
    joint = np.exp(np.maximum(by_tag - by_tag.max(0), -60)).astype(np.float64)
    outside, begin, inside, last, unit = joint
    stay_closed = outside + unit
    # The odds of open against closed: before each word given the words before, and after it given the words after.
    before = _odds((stay_closed, begin, last, inside), open_start)
    after = _odds((stay_closed[::-1], last[::-1], begin[::-1], inside[::-1]), open_end)[::-1]
    begin *= after
    last *= before
    inside *= before * after
    joint /= joint.sum(0)
    chances: Scores = np.moveaxis(joint.astype(np.float32), 0, -1)
    return chances


def _odds(matrices: Sequence[NDArray[np.float64]], first: float) -> NDArray[np.float64]:
    """Return the odds before each word, given its weights from closed to closed, to open, and from open likewise.

    Two neighbours multiply into one word of a text half as long, so this takes log(words) steps and not one a word.
    """
    odds = np.full(matrices[0].shape, first, dtype=np.float64)
    if len(odds) > 1:
        paired = len(odds) // 2 * 2
        left, right = [cell[:paired:2] for cell in matrices], [cell[1::2] for cell in matrices]
        products = np.ones((4, (len(odds) + 1) // 2, *odds.shape[1:]))
        for row, column in product((0, 1), (0, 1)):
            cell = left[2 * row] * right[column] + left[2 * row + 1] * right[2 + column]
            products[2 * row + column, : len(cell)] = cell
        products /= products.max(0)
        odds[::2] = _odds(list(products), first)
        odds[1::2] = (left[1] + odds[:paired:2] * left[3]) / (left[0] + odds[:paired:2] * left[2])
    return odds
