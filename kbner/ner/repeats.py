"""One name, one label: within a document, the occurrences of a name share what is known of each."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from kbner.document import Document
from kbner.encoding.words import Words

# (channel, first word, end word)
Candidate = tuple[int, int, int]
Phrase = tuple[str, ...]

_MAX_NAME_WORDS = 6
# A label whose names keep it less often than this gets no sharing; one that always does gets 1 minus this.
_LEAST_AGREEMENT = 0.4


def learn_repeat_weights(documents: Iterable[tuple[Document, Words]]) -> dict[str, float]:
    """Measure, per label, how far a name's other occurrences in its document carry the same label."""
    agreeing: dict[str, float] = defaultdict(float)
    repeated: Counter[str] = Counter()
    for document, words in documents:
        labelled = defaultdict(set)
        for mention in document.mentions:
            first, end = words.covering(mention.start, mention.end)
            if name := _name(words, first, end):
                labelled[mention.label, name].add(first)
        places = _occurrences(words, {name for _, name in labelled})
        for (label, name), firsts in labelled.items():
            if len(places[name]) > 1:
                repeated[label] += 1
                agreeing[label] += (len(firsts) - 1) / (len(places[name]) - 1)
    # One imagined name that agrees half the time keeps a single example from deciding.
    agreement = {label: (agreeing[label] + 0.5) / (count + 1) for label, count in sorted(repeated.items())}
    return {label: round(max(share - _LEAST_AGREEMENT, 0.0), 3) for label, share in agreement.items()}


def share_between_repeats(
    candidates: Mapping[Candidate, float], words: Words, weights: Sequence[float]
) -> dict[Candidate, float]:
    """Return how much each occurrence's probability moves, towards the mean over the occurrences of its name."""
    totals: dict[tuple[int, Phrase], float] = defaultdict(float)
    for (channel, first, end), probability in candidates.items():
        if weights[channel] and (name := _name(words, first, end)):
            totals[channel, name] += probability
    places = _occurrences(words, {name for _, name in totals})
    changes = {}
    for (channel, name), total in totals.items():
        if len(places[name]) > 1:
            for first in places[name]:
                span = (channel, first, first + len(name))
                changes[span] = weights[channel] * (total / len(places[name]) - candidates.get(span, 0.0))
    return changes


def _name(words: Words, first: int, end: int) -> Phrase:
    """Return the words if they are few and capitalised: plain words and numbers mean what their context says."""
    if end - first > _MAX_NAME_WORDS:
        return ()
    phrase = tuple(words.strings[first:end])
    return phrase if any(word[0].isalpha() and not word.islower() for word in phrase) else ()


def _occurrences(words: Words, names: set[Phrase]) -> dict[Phrase, list[int]]:
    lengths = defaultdict(set)
    for name in names:
        lengths[name[0]].add(len(name))
    places = defaultdict(list)
    for first, word in enumerate(words.strings):
        for length in lengths.get(word, ()):
            if len(phrase := tuple(words.strings[first : first + length])) == length and phrase in names:
                places[phrase].append(first)
    return places
