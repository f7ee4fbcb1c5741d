"""From a reply to spans of the text. What the text does not bear out is dropped, and counted."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from kbner.encoding.words import split_words
from kbner.fewshot.prompt import NOTHING

KEPT = "kept"
NOT_IN_TEXT = "not in the text"
UNKNOWN_LABEL = "with an unknown label"
NO_ANSWER = "not in the form asked for"
CUT_OFF = "cut off"
OVERLAPPING = "inside another of the same label"

_LIST_MARK = re.compile(r"(?:[-*•]|\d{1,3}[.)])\s+")
_DECORATION = "\"'`*“”‘’ "

# Start, end and label.
Place = tuple[int, int, str]


@dataclass(frozen=True, slots=True)
class Reply:
    text: str
    cut_off: bool = False


def align(reply: Reply, passage: str, labels: Sequence[str], counts: Counter[str]) -> list[Place]:
    """Mark each answer wherever its whole words stand in the passage. `counts` is told what became of each."""
    words = split_words(passage)
    folded = [word.casefold() for word in words.strings]
    found = []
    for label, quote in _answers(reply, labels, counts):
        ranges: list[tuple[int, int]] = []
        for variant in (quote, quote.strip(_DECORATION + ".,;")):
            wanted = split_words(variant).strings
            ranges = ranges or _ranges(wanted, words.strings) or _ranges([word.casefold() for word in wanted], folded)
        if ranges:
            found.append((label, ranges))
        else:
            counts[NOT_IN_TEXT] += 1

    places = []
    taken: dict[str, set[int]] = defaultdict(set)
    # The longest first: "reads" is marked where it stands alone, and not again inside "raw reads".
    for label, ranges in sorted(found, key=lambda answer: answer[1][0][0] - answer[1][0][1]):
        outcome = OVERLAPPING
        for first, end in ranges:
            if taken[label].isdisjoint(range(first, end)):
                taken[label].update(range(first, end))
                places.append((int(words.starts[first]), int(words.ends[end - 1]), label))
                outcome = KEPT
        counts[outcome] += 1
    return places


def describe_dropped(counts: Mapping[str, int]) -> str:
    """Say how many answers were dropped and why, or nothing if none was."""
    dropped = {reason: count for reason, count in Counter(counts).most_common() if reason != KEPT and count}
    reasons = ", ".join(f"{count:,} {reason}" for reason, count in dropped.items())
    return f"{sum(dropped.values()):,} of {sum(counts.values()):,} answers were dropped ({reasons})" if dropped else ""


def _answers(reply: Reply, labels: Sequence[str], counts: Counter[str]) -> list[tuple[str, str]]:
    # A reasoning model's thoughts come first, and are not its answer.
    lines = [line.strip() for line in reply.text.rpartition("</think>")[2].splitlines() if line.strip()]
    if reply.cut_off:
        counts[CUT_OFF] += 1
        lines = lines[:-1]
    elif not lines:
        counts[NO_ANSWER] += 1
    by_name = {label.casefold(): label for label in labels} | {label: label for label in labels}
    answers = []
    for line in dict.fromkeys(lines):
        if line.startswith("```") or line.strip(_DECORATION + ".").casefold() == NOTHING:
            continue
        bare = line[mark.end() :] if (mark := _LIST_MARK.match(line)) else line
        # A label may have a colon of its own, as GO:BP does.
        name, colon, quote = bare.partition(": " if ": " in bare else ":")
        name = name.strip(_DECORATION)
        if label := colon and (by_name.get(name) or by_name.get(name.casefold())):
            answers.append((label, quote.strip()))
        else:
            counts[UNKNOWN_LABEL if colon else NO_ANSWER] += 1
    return answers


def _ranges(wanted: list[str], words: list[str]) -> list[tuple[int, int]]:
    size = len(wanted)
    return [
        (first, first + size)
        for first in range(len(words) - size + 1)
        if size and words[first : first + size] == wanted
    ]
