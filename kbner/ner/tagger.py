"""A head on its encoder: from words to tag probabilities."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from kbner.encoding.backend import Encoded, Network, Vectors, VectorSource, WordEncoder, encode_together
from kbner.encoding.words import Words
from kbner.injection.match_features import MatchScheme
from kbner.kb.snapshot import Snapshot
from kbner.ner.chain import TAG_COUNT, Scores, tag_probabilities
from kbner.ner.channels import Channels
from kbner.ner.word_features import word_features

# A trained head is surer than it is right. Softening its scores makes them usable as chances.
TEMPERATURE = 1.5
# The head reads this many windows at a stretch, which bounds memory on a document of any length.
_WINDOWS_PER_PASSAGE = 16

# Given each encoder's word vectors, a stretch of the document at a time.
Listener = Callable[[WordEncoder, Vectors], None]


@dataclass(frozen=True, slots=True)
class Tagger:
    """`stored_vectors`, when given, stand in for the encoder's own pass."""

    encoder: WordEncoder
    head: Network
    channels: Channels
    match_scheme: MatchScheme | None = None
    stored_vectors: VectorSource | None = None


def input_features(
    words: Words, title: str, match_scheme: MatchScheme | None, snapshot: Snapshot | None
) -> NDArray[np.float32]:
    features = word_features(words, title)
    if match_scheme is None or snapshot is None:
        return features
    return np.concatenate([features, match_scheme.features(words, snapshot)], axis=1)


def encode_for(taggers: Sequence[Tagger], texts: Sequence[Words]) -> list[dict[WordEncoder, Encoded]]:
    """Start each encoder's one pass over some documents, for `vote` to read in order."""
    stored = {tagger.encoder: tagger.stored_vectors for tagger in taggers}
    passes = {encoder: encode_together(encoder, texts, source) for encoder, source in stored.items()}
    return [dict(zip(passes, of_text, strict=True)) for of_text in zip(*passes.values(), strict=True)]


def vote(
    taggers: Sequence[Tagger],
    words: Words,
    title: str,
    snapshot: Snapshot | None,
    listeners: Sequence[Listener] = (),
    encoded: Mapping[WordEncoder, Encoded] | None = None,
) -> tuple[Channels, Scores]:
    """Return the taggers' mean tag probabilities. Taggers on one encoder share its pass, and so do `listeners`."""
    features = {
        scheme: input_features(words, title, scheme, snapshot) for scheme in {tagger.match_scheme for tagger in taggers}
    }
    opinions: list[tuple[Channels, Scores]] = []
    for encoder, its_pass in (encoded or encode_for(taggers, [words])[0]).items():
        sharing = [tagger for tagger in taggers if tagger.encoder is encoder]
        chances = [np.zeros((len(words), len(tagger.channels), TAG_COUNT), dtype=np.float32) for tagger in sharing]
        for span, core, vectors in _passages(its_pass, encoder):
            own = slice(core.start - span.start, core.stop - span.start)
            for listener in listeners:
                listener(encoder, vectors[own])
            for tagger, result in zip(sharing, chances, strict=True):
                [scores] = tagger.head.run("forward", vectors[None], features[tagger.match_scheme][None, span])
                open_start, open_end = span.start > 0, span.stop < len(words)
                whole = tag_probabilities(scores / TEMPERATURE, open_start=open_start, open_end=open_end)
                result[core] = whole.reshape(len(whole), -1, *result.shape[1:])[own].mean(1)
        opinions += zip((tagger.channels for tagger in sharing), chances, strict=True)
    return mean_probabilities(opinions)


def mean_probabilities(opinions: Sequence[tuple[Channels, Scores]]) -> tuple[Channels, Scores]:
    """Average each channel over the opinions that have it."""
    if len(opinions) == 1:
        return opinions[0]
    items = sorted({item for channels, _ in opinions for item in channels.items})
    means = [
        np.mean([chances[:, channels.items.index(item)] for channels, chances in opinions if item in channels.items], 0)
        for item in items
    ]
    return Channels(tuple(items)), np.stack(means, 1)


def _passages(encoded: Encoded, encoder: WordEncoder) -> Iterator[tuple[slice, slice, Vectors]]:
    """Join neighbouring windows' cores, keeping the outer margins. Yield all words, the core words and the vectors."""
    pairs = zip(encoded.windows, encoded.vectors, strict=True)
    while group := list(islice(pairs, _WINDOWS_PER_PASSAGE)):
        (first, first_vectors), (last, last_vectors) = group[0], group[-1]
        parts = [
            first_vectors[: first.core_in_window.start],
            *(window_vectors[window.core_in_window] for window, window_vectors in group),
            last_vectors[last.core_in_window.stop :],
        ]
        yield slice(first.words.start, last.words.stop), slice(first.core.start, last.core.stop), encoder.join(parts)
