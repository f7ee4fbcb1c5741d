"""How often `kbner compare` calls two arms different when they are not, by simulation.

python benchmarks/calibration.py
"""

import numpy as np

from kbner.evaluation.bootstrap import paired_difference

# Documents in each fold, and runs of each fold.
DESIGNS = {
    "4 folds of 19 documents, 2 seeds": ((5, 5, 5, 4), 2),
    "4 folds of 19 documents, 5 seeds": ((5, 5, 5, 4), 5),
    "13 test documents, 25 runs": ((13,), 25),
    "138 test documents, 5 seeds": ((138,), 5),
    "138 test documents, 2 seeds": ((138,), 2),
}


def simulate(random, folds, runs, *, gain=0.0, document_effect=0.0, run_effect=0.02):
    """Return two arms' counts. Documents differ in size and difficulty, and every run has luck of its own.

    `gain` and the effects are in shares of mentions found. `document_effect` makes one arm suit some documents
    better and others worse, with no gain on average.
    """
    arms = [], []
    for documents in folds:
        gold = random.lognormal(4.5, 0.5, documents).astype(int) + 1
        ease = random.normal(0.68, 0.07, documents)
        shifts = gain + random.normal(0, document_effect, documents), 0
        for arm, shift in zip(arms, shifts, strict=True):
            found = np.clip(ease + shift + random.normal(0, run_effect, (runs, 1)), 0, 1)
            hits = random.binomial(gold, found)
            arm.append(np.stack([hits, gold + hits + random.poisson(0.25 * gold, hits.shape)], -1).astype(float))
    return arms


def share_called_different(folds, runs, *, trials, samples=2000, **effects):
    random = np.random.default_rng(0)
    calls = [
        paired_difference(*simulate(random, folds, runs, **effects), samples=samples).is_clear for _ in range(trials)
    ]
    return float(np.mean(calls))


if __name__ == "__main__":
    print(f"{'Called different, of 1,000':36}{'same arm':>10}{'equal on average':>18}{'3 points better':>17}")
    for name, design in DESIGNS.items():
        cases = ({}, {"document_effect": 0.04}, {"gain": 0.05})
        same, equal, better = (share_called_different(*design, trials=1000, samples=500, **case) for case in cases)
        print(f"{name:36}{same:>10.1%}{equal:>18.1%}{better:>17.1%}")
