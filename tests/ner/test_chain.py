"""The vectorised loss, probabilities and candidates, against a plain count of every path."""

import itertools
import re

import numpy as np
import pytest
import torch

from kbner.ner.chain import tag_probabilities
from kbner.ner.channels import UNANNOTATED
from kbner.ner.decode import candidates
from kbner.ner.loss import path_loss

TAGS = "OBILU"


def paths(scores, *, open_ends):
    """Map each well-formed string of tags to its probability."""
    edges = list(itertools.product(["", "B"], ["", "L"])) if open_ends else [("", "")]
    weights = {
        path: np.exp(sum(scores[word, TAGS.index(tag)] for word, tag in enumerate(path)))
        for path in map("".join, itertools.product(TAGS, repeat=len(scores)))
        if any(re.fullmatch("(O|U|BI*L)*", before + path + after) for before, after in edges)
    }
    total = sum(weights.values())
    return {path: weight / total for path, weight in weights.items()}


def random_scores(length):
    return np.random.default_rng(length).normal(0, 2, (length, len(TAGS))).astype(np.float32)


@pytest.mark.parametrize("length", range(1, 6))
@pytest.mark.parametrize("open_ends", [False, True])
def test_tag_probabilities(length, open_ends):
    scores = random_scores(length)
    every = paths(scores, open_ends=open_ends)
    expected = [[sum(p for path, p in every.items() if path[word] == tag) for tag in TAGS] for word in range(length)]
    assert np.allclose(
        tag_probabilities(scores[:, None], open_start=open_ends, open_end=open_ends)[:, 0], expected, atol=1e-5
    )


@pytest.mark.parametrize("length", range(1, 6))
def test_span_probabilities(length):
    scores = random_scores(length)
    expected = {}
    for path, probability in paths(scores, open_ends=False).items():
        for span in re.finditer("U|BI*L", path):
            expected[0, *span.span()] = expected.get((0, *span.span()), 0) + probability
    likely = {span: probability for span, probability in expected.items() if probability >= 0.01}
    assert candidates(tag_probabilities(scores[:, None])) == pytest.approx(likely, abs=1e-5)


@pytest.mark.parametrize("gold", ["U", "IL", "OBL", "LOBI", "BIILU"])
def test_loss(gold):
    scores = random_scores(len(gold))
    tags = torch.tensor([TAGS.index(tag) for tag in gold])
    loss = path_loss(torch.from_numpy(scores)[None, :, None], tags[None, :, None])
    assert loss.item() == pytest.approx(-np.log(paths(scores, open_ends=True)[gold]), abs=1e-4)


def test_unannotated_tags_get_no_gradient_and_padding_changes_nothing():
    scores = torch.from_numpy(random_scores(5))[None, :, None].requires_grad_()
    tags = torch.tensor([0, 1, 2, UNANNOTATED, UNANNOTATED])[None, :, None]
    loss = path_loss(scores, tags)
    loss.backward()
    assert scores.grad[0, :3].any()
    assert not scores.grad[0, 3:].any()
    assert loss.item() == pytest.approx(path_loss(scores[:, :3], tags[:, :3]).item(), abs=1e-4)


def test_extreme_scores_stay_finite():
    scores = np.tile(np.array([-900, -900, 900, -900, -900], dtype=np.float32), (3000, 1, 1))
    assert np.allclose(tag_probabilities(scores).sum(-1), 1)


@pytest.mark.parametrize("length", [6, 7, 64, 1001])
def test_long_and_extreme_texts_agree_with_the_plain_recursion(length):
    scores = np.random.default_rng(length).normal(0, 9, (length, len(TAGS))).astype(np.float32)
    weights = np.exp(scores.astype(np.float64))
    steps = [np.array([[o + u, b], [last, i]]) for o, b, i, last, u in weights]

    def sweep(matrices):
        return list(itertools.accumulate(matrices, lambda at, m: at @ m / (at @ m).sum(), initial=np.array([1.0, 0])))

    before, after = np.array(sweep(steps)[:-1]), np.array(sweep(m.T for m in reversed(steps))[-2::-1])
    joint = weights * before[:, [0, 0, 1, 1, 0]] * after[:, [0, 1, 1, 0, 0]]
    assert np.allclose(tag_probabilities(scores[:, None])[:, 0], joint / joint.sum(1, keepdims=True), atol=1e-5)
