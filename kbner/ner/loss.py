"""The loss: how unlikely the gold tags are among all well-formed paths."""

import torch
from torch.nn.functional import one_hot, pad

from kbner.ner.chain import OUTSIDE, TAG_COUNT
from kbner.ner.channels import UNANNOTATED

_IMPOSSIBLE = -1e4


def path_loss(scores: torch.Tensor, tags: torch.Tensor) -> torch.Tensor:
    """Return each row's negative log-likelihood, for `tags` (rows, words, channels) and their five `scores` each.

    Rows are cut from longer texts, so paths may start and end inside a mention. Unannotated tags cost nothing.
    """
    unknown = tags == UNANNOTATED
    return soft_path_loss(scores, one_hot(tags.masked_fill(unknown, OUTSIDE).long(), TAG_COUNT), unknown)


def soft_path_loss(scores: torch.Tensor, chances: torch.Tensor, unknown: torch.Tensor) -> torch.Tensor:
    """The same, expected over paths whose tags have these `chances`. A path's score is a sum, so they suffice."""
    # Measured from the gold tag's score, the gold path totals zero and the loss is the log of the sum over paths.
    relative = scores - (scores * chances).sum(-1, keepdim=True)
    if unknown.any():
        relative = torch.where(unknown.unsqueeze(-1), _free_passage(scores), relative)
    return _log_sum_over_paths(relative)


def _free_passage(like: torch.Tensor) -> torch.Tensor:
    """Scores under which a word ends any open mention, at no cost, and starts none."""
    return like.new_tensor([0.0, _IMPOSSIBLE, _IMPOSSIBLE, 0.0, _IMPOSSIBLE])


def _log_sum_over_paths(scores: torch.Tensor) -> torch.Tensor:
    outside, begin, inside, last, unit = scores.unbind(-1)
    # Closed to closed, closed to open, open to closed, open to open.
    matrix = [torch.logaddexp(outside, unit), begin, last, inside]
    # Multiplying neighbours pairwise takes log(words) steps, where the usual recursion takes one a word.
    while matrix[0].shape[1] > 1:
        if matrix[0].shape[1] % 2:
            identity = (0.0, _IMPOSSIBLE, _IMPOSSIBLE, 0.0)
            matrix = [pad(cell, (0, 0, 0, 1), value=value) for cell, value in zip(matrix, identity, strict=True)]
        left, right = zip(*(cell.unflatten(1, (-1, 2)).unbind(2) for cell in matrix), strict=True)
        matrix = [
            torch.logaddexp(left[2 * row] + right[column], left[2 * row + 1] + right[2 + column])
            for row in (0, 1)
            for column in (0, 1)
        ]
    return torch.stack(matrix).logsumexp(0).sum((1, 2))
