import random

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from kbner.evaluation.mistakes import mistakes
from kbner.evaluation.scores import Counts, overlapping_pairs, score
from tests.tiny import annotated


@pytest.mark.parametrize("seed", range(100))
def test_the_sweep_finds_as_many_pairs_as_a_full_search(seed):
    chance = random.Random(seed)
    gold, predicted = (sorted({(a := chance.randrange(30), a + chance.randint(1, 9)) for _ in range(9)}) for _ in "gp")
    overlap = np.array([[g[0] < p[1] and p[0] < g[1] for p in predicted] for g in gold])
    pairs = overlapping_pairs(gold, predicted)
    assert len(pairs) == overlap[linear_sum_assignment(overlap, maximize=True)].sum()
    assert len(pairs) == len({g for g, _ in pairs}) == len({p for _, p in pairs})
    assert all(overlap[gold.index(g), predicted.index(p)] for g, p in pairs)


def test_one_long_prediction_claims_one_gold_mention():
    gold = annotated("d", "[Tool STAR] and [Tool BWA] on [Data reads]")
    predicted = annotated("d", "[Tool STAR and BWA] on [Data+File reads]")
    scores = score([(gold, predicted)])
    assert scores.labels == {"Data": Counts(1, 1, 1, 1), "File": Counts(0, 1, 0, 0), "Tool": Counts(2, 1, 0, 1)}
    assert scores.to_json()["relaxed"]["Tool"] == {"p": 100.0, "r": 50.0, "f1": 66.7, "gold": 2, "predicted": 1}
    assert score([(gold, predicted)], labels=["Data"]).overall == Counts(1, 1, 1, 1)
    assert [(m.kind, m.text, m.note) for m in mistakes(gold, predicted)] == [
        ("spurious", "reads", "gold has Data"),
        ("other edges", "STAR", "predicted “STAR and BWA”"),
        ("missed", "BWA", "predicted as Tool"),
    ]
