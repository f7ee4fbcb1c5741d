import numpy as np
import pytest

from kbner.ner.crops import Crops
from kbner.ner.schedule import Role


def crops_of(words, mention_every):
    in_mention = np.arange(words) % mention_every == 0
    return in_mention, Crops(in_mention, {Role.MAIN: words, Role.LATE: 0, Role.EXTRA: 0})


def test_an_epoch_of_a_small_corpus_reads_every_word():
    _, crops = crops_of(1000, 300)
    drawn = np.array(crops.draw(np.random.default_rng(0))[Role.MAIN])
    assert set(drawn.flat) == set(range(1000))
    assert set(crops.weights(drawn)) == {1}


def test_a_large_sparse_corpus_keeps_every_mention_and_the_weight_of_the_rest():
    in_mention, crops = crops_of(800_000, 400)
    drawn = np.array(crops.draw(np.random.default_rng(0))[Role.MAIN])
    assert in_mention[drawn].sum() == in_mention.sum()
    assert drawn.size == pytest.approx(crops.words_per_epoch, rel=0.05)
    assert crops.words_per_epoch < 200_000
    assert crops.weights(drawn).sum() * drawn.shape[1] == pytest.approx(800_000, rel=0.05)
