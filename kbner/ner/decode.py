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
_DOUBTFUL_SHARE = 0.5


def decode(
    probabilities: Scores,
    labels: Sequence[str],
    words: Words,
    habits: Habits,
    *,
    threshold: float = DEFAULT_THRESHOLD,
    doubtful: bool = False,
) -> tuple[Mention, ...]:
    """Choose the likeliest spans that do not overlap within a channel.

    A span's score is a geometric mean of two chances: that it is exactly a mention, and that it overlaps one.
    With `doubtful`, the best guesses that fall somewhat short of the threshold come too, for relations to judge.
    """
    found = candidates(probabilities)
    coverage = 1 - probabilities[:, :, OUTSIDE]
    weights = [habits.repeat_weights.get(label, 0.0) for label in labels]
    for (channel, first, end), change in share_between_repeats(found, words, weights).items():
        found[channel, first, end] = found.get((channel, first, end), 0.0) + change
        coverage[first:end, channel] += change

    least = threshold * _DOUBTFUL_SHARE if doubtful else threshold
    # No span scores more than its own probability allows, so most need no look at their words.
    floor = least ** (1 / _WEIGHT_OF_EXACT)
    ranked = []
    for minus, (channel, first, end) in sorted((-chance, span) for span, chance in found.items() if chance >= floor):
        overlapping = min(max(0.0, *coverage[first:end, channel].tolist()), 1.0)
        ranked.append(((-minus) ** _WEIGHT_OF_EXACT * overlapping ** (1 - _WEIGHT_OF_EXACT), channel, first, end))

    choice = _Choice(labels, habits)
    for score, channel, first, end in ranked:
        if score >= threshold:
            choice.offer(score, channel, first, end)
    sure = _joined(choice.scores, words, habits.never_adjacent)
    choice.scores = {}
    for score, channel, first, end in sorted(ranked, reverse=True):
        if least <= score < threshold and not choice.has_the_like(first, end):
            choice.offer(min(score, threshold - 0.001), channel, first, end)
    scores = choice.scores | sure
    spans = trimmed_spans(list(scores), words, habits.trims)
    in_order = sorted(zip(spans, scores, strict=True), key=lambda item: (item[0][0], -item[0][1], item[1]))
    return tuple(
        Mention(f"T{number}", place[0], start, end, words.text[start:end], scores[place])
        for number, ((start, end), place) in enumerate(in_order, 1)
    )


class _Choice:
    """The spans taken so far."""

    def __init__(self, labels: Sequence[str], habits: Habits) -> None:
        self._labels, self._twins = labels, habits.twins
        self._over_word: dict[int, list[Candidate]] = defaultdict(list)
        self.scores: dict[Place, float] = {}

    def offer(self, score: float, channel: int, first: int, end: int) -> None:
        """Take a span, unless one already taken overlaps it in its channel, or has its place and cannot share that."""
        label = self._labels[channel]
        if any(other[0] == channel for word in range(first, end) for other in self._over_word[word]):
            return
        beside = [self._labels[other[0]] for other in self._over_word[first] if other[1:] == (first, end)]
        if label not in beside and (self._twins is None or all((label, other) in self._twins for other in beside)):
            self.scores[label, first, end] = round(score, 3)
            for word in range(first, end):
                self._over_word[word].append((channel, first, end))

    def has_the_like(self, first: int, end: int) -> bool:
        """Say whether a span of any label shares more than half of the words that it and this one cover."""
        return any(
            2 * (min(end, its_end) - max(first, its_first)) > max(end, its_end) - min(first, its_first)
            for _, its_first, its_end in self._over_word[(first + end) // 2]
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
