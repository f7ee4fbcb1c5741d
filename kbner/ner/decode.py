"""From tag probabilities to mentions."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from kbner.defaults import DEFAULT_THRESHOLD
from kbner.document import Mention
from kbner.encoding.words import Words
from kbner.ner.chain import BEGIN, INSIDE, LAST, OUTSIDE, UNIT, Scores
from kbner.ner.repeats import Candidate, share_between_repeats

_WEIGHT_OF_EXACT = 0.6
_LEAST_PROBABILITY = 0.01


def decode(
    probabilities: Scores,
    labels: Sequence[str],
    words: Words,
    *,
    threshold: float = DEFAULT_THRESHOLD,
    repeat_weights: Mapping[str, float] | None = None,
) -> tuple[Mention, ...]:
    """Choose the likeliest spans that do not overlap within a channel.

    A span's score is a geometric mean of two chances: that it is exactly a mention, and that it overlaps one.
    """
    found = candidates(probabilities)
    coverage = 1 - probabilities[:, :, OUTSIDE]
    weights = [(repeat_weights or {}).get(label, 0.0) for label in labels]
    for (channel, first, end), change in share_between_repeats(found, words, weights).items():
        found[channel, first, end] = found.get((channel, first, end), 0.0) + change
        coverage[first:end, channel] += change

    taken = np.zeros(coverage.shape, dtype=bool)
    scores: dict[tuple[int, int, str], float] = defaultdict(float)
    for (channel, first, end), probability in sorted(found.items(), key=lambda item: (-item[1], item[0])):
        overlapping = min(max(float(coverage[first:end, channel].max()), 0.0), 1.0)
        score = max(probability, 0.0) ** _WEIGHT_OF_EXACT * overlapping ** (1 - _WEIGHT_OF_EXACT)
        if score >= threshold and not taken[first:end, channel].any():
            taken[first:end, channel] = True
            key = (int(words.starts[first]), int(words.ends[end - 1]), labels[channel])
            scores[key] = max(scores[key], score)
    in_order = sorted(scores, key=lambda key: (key[0], -key[1], key[2]))
    return tuple(
        Mention(f"T{number}", label, start, end, words.text[start:end], round(scores[start, end, label], 3))
        for number, (start, end, label) in enumerate(in_order, 1)
    )


def candidates(probabilities: Scores) -> dict[Candidate, float]:
    """Return the probability of every span that is not negligible."""
    found: dict[Candidate, float] = {}

    def keep(channels: np.ndarray, firsts: np.ndarray, length: int, chances: np.ndarray) -> None:
        kept = chances >= _LEAST_PROBABILITY
        spans = zip(channels[kept].tolist(), firsts[kept].tolist(), (firsts[kept] + length).tolist(), strict=True)
        found.update(zip(spans, chances[kept].tolist(), strict=True))

    firsts, channels = np.nonzero(probabilities[:, :, UNIT] >= _LEAST_PROBABILITY)
    keep(channels, firsts, 1, probabilities[firsts, channels, UNIT])

    # All open spans grow by a word at once. Tags form a Markov chain, so what follows depends only on being open.
    firsts, channels = np.nonzero(probabilities[:, :, BEGIN] >= _LEAST_PROBABILITY)
    still_open = probabilities[firsts, channels, BEGIN]
    length = 1
    while (alive := (still_open >= _LEAST_PROBABILITY) & (firsts + length < len(probabilities))).any():
        firsts, channels, still_open = firsts[alive], channels[alive], still_open[alive]
        following = probabilities[firsts + length, channels]
        given_open = still_open / np.maximum(following[:, INSIDE] + following[:, LAST], 1e-12)
        length += 1
        keep(channels, firsts, length, given_open * following[:, LAST])
        still_open = given_open * following[:, INSIDE]
    return found
