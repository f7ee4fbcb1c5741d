import numpy as np
import pytest

from benchmarks.calibration import share_called_different, simulate
from kbner.evaluation.bootstrap import paired_difference, run_f1s


@pytest.mark.parametrize(("folds", "runs"), [((5, 5, 5, 4), 2), ((13,), 25)])
def test_an_arm_is_called_different_from_itself_about_one_time_in_twenty(folds, runs):
    assert 0.02 <= share_called_different(folds, runs, trials=500, samples=200) <= 0.08


def test_a_real_gain_is_found():
    assert share_called_different((5, 5, 5, 4), 2, trials=50, samples=200, gain=0.1) > 0.9


def test_the_difference_is_that_of_the_mean_f1s():
    arm, baseline = simulate(np.random.default_rng(1), (5, 4), 3, gain=0.05)
    difference = paired_difference(arm, baseline)
    assert difference.mean == pytest.approx(run_f1s(arm).mean() - run_f1s(baseline).mean())
    assert difference.low < difference.mean < difference.high


def test_identical_runs_and_a_single_document_are_never_different():
    arm, baseline = simulate(np.random.default_rng(1), (1,), 3, gain=0.2)
    assert not paired_difference(arm, baseline).is_clear
    same, _ = simulate(np.random.default_rng(1), (5, 4), 3)
    assert not paired_difference(same, same).is_clear
