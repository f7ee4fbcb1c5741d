"""From tag probabilities to mentions."""

from collections import defaultdict
from collections.abc import Collection, Sequence

import numpy as np

from kbner.defaults import DEFAULT_THRESHOLD
from kbner.document import Mention
from kbner.encoding.words import Words
from kbner.ner.chain import BEGIN, INSIDE, LAST, OUTSIDE, UNIT, Scores
from kbner.ner.habits import Habits
from kbner.ner.repeats import Candidate, share_between_repeats
from kbner.ner.trims import Place, trimmed_spans

_WEIGHT_OF_EXACT = 0.6
_LEAST_PROBABILITY = 0.01


def decode(
    probabilities: Scores,
    labels: Sequence[str],
    words: Words,
    habits: Habits,
    *,
    threshold: float = DEFAULT_THRESHOLD,
) -> tuple[Mention, ...]:
    """Choose the likeliest spans that do not overlap within a channel.

    A span's score is a geometric mean of two chances: that it is exactly a mention, and that it overlaps one.
    """
    found = candidates(probabilities)
    coverage = 1 - probabilities[:, :, OUTSIDE]
    weights = [habits.repeat_weights.get(label, 0.0) for label in labels]
    for (channel, first, end), change in share_between_repeats(found, words, weights).items():
        found[channel, first, end] = found.get((channel, first, end), 0.0) + change
        coverage[first:end, channel] += change

    taken = np.zeros(coverage.shape, dtype=bool)
    scores: dict[Place, float] = {}
    labels_at: dict[tuple[int, int], list[str]] = defaultdict(list)
    # No span scores more than its own probability allows, so most need no look at their words.
    floor = threshold ** (1 / _WEIGHT_OF_EXACT)
    for minus, (channel, first, end) in sorted((-chance, span) for span, chance in found.items() if chance >= floor):
        overlapping = min(max(0.0, *coverage[first:end, channel].tolist()), 1.0)
        score = (-minus) ** _WEIGHT_OF_EXACT * overlapping ** (1 - _WEIGHT_OF_EXACT)
        label = labels[channel]
        if score < threshold or taken[first:end, channel].any() or (label, first, end) in scores:
            continue
        if habits.twins is None or all((label, other) in habits.twins for other in labels_at[first, end]):
            taken[first:end, channel] = True
            labels_at[first, end].append(label)
            scores[label, first, end] = round(score, 3)

    scores = _joined(scores, words, habits.never_adjacent)
    spans = trimmed_spans(list(scores), words, habits.trims)
    in_order = sorted(zip(spans, scores, strict=True), key=lambda item: (item[0][0], -item[0][1], item[1]))
    return tuple(
        Mention(f"T{number}", place[0], start, end, words.text[start:end], scores[place])
        for number, ((start, end), place) in enumerate(in_order, 1)
    )


def _joined(scores: dict[Place, float], words: Words, labels: Collection[str]) -> dict[Place, float]:
    """Join neighbours of these labels: `Trim` and `Galore`, each sure to be a tool, are one tool."""
    joined: dict[Place, float] = {}
    ending_at: dict[tuple[str, int], Place] = {}
    for place, score in sorted(scores.items()):
        label, first, end = place
        if label in labels and words.runs_on(first) and (before := ending_at.pop((label, first), None)):
            place, score = (label, before[1], end), max(score, joined.pop(before))
        joined[place], ending_at[label, end] = score, place
    return joined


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
