"""A head on its encoder: from words to tag probabilities."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Protocol

import numpy as np
import torch
from numpy.typing import NDArray

from kbner.encoding.encoder import Encoder
from kbner.encoding.windows import Window
from kbner.encoding.words import Words
from kbner.injection.match_features import MatchScheme
from kbner.kb.snapshot import Snapshot
from kbner.ner.chain import TAG_COUNT, Scores, tag_probabilities
from kbner.ner.channels import Channels
from kbner.ner.head import Head
from kbner.ner.word_features import word_features

# A trained head is surer than it is right. Softening its scores makes them usable as chances.
TEMPERATURE = 1.5
# The head reads this many windows at a stretch, which bounds memory on a document of any length.
_WINDOWS_PER_PASSAGE = 16

# Given each encoder's word vectors, a stretch of the document at a time.
Listener = Callable[[Encoder, torch.Tensor], None]


class VectorSource(Protocol):
    def encode(self, windows: Sequence[Window]) -> Iterator[torch.Tensor]: ...


@dataclass(frozen=True, slots=True)
class Tagger:
    """`stored_vectors`, when given, stand in for the encoder's own pass."""

    encoder: Encoder
    head: Head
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


def vote(
    taggers: Sequence[Tagger], words: Words, title: str, snapshot: Snapshot | None, listeners: Sequence[Listener] = ()
) -> tuple[Channels, Scores]:
    """Return the taggers' mean tag probabilities. Taggers on one encoder share its pass, and so do `listeners`."""
    features = {
        scheme: torch.from_numpy(input_features(words, title, scheme, snapshot))
        for scheme in {tagger.match_scheme for tagger in taggers}
    }
    opinions: list[tuple[Channels, Scores]] = []
    for encoder in dict.fromkeys(tagger.encoder for tagger in taggers):
        sharing = [tagger for tagger in taggers if tagger.encoder is encoder]
        chances = [np.zeros((len(words), len(tagger.channels), TAG_COUNT), dtype=np.float32) for tagger in sharing]
        windows = encoder.windower.windows(words)
        for span, core, vectors in _passages(windows, (sharing[0].stored_vectors or encoder).encode(windows)):
            own = slice(core.start - span.start, core.stop - span.start)
            for listener in listeners:
                listener(encoder, vectors[own])
            for tagger, result in zip(sharing, chances, strict=True):
                with torch.no_grad():
                    given = features[tagger.match_scheme][span].to(vectors.device)
                    scores = tagger.head.eval()(vectors[None], given[None])[0].cpu().numpy() / TEMPERATURE
                whole = tag_probabilities(scores, open_start=span.start > 0, open_end=span.stop < len(words))
                by_reader = whole.reshape(len(whole), -1, *result.shape[1:])
                result[core] = by_reader[own].mean(1)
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


def _passages(
    windows: Sequence[Window], vectors: Iterable[torch.Tensor]
) -> Iterator[tuple[slice, slice, torch.Tensor]]:
    """Join neighbouring windows' cores, keeping the outer margins. Yield all words, the core words and the vectors."""
    pairs = zip(windows, vectors, strict=True)
    while group := list(islice(pairs, _WINDOWS_PER_PASSAGE)):
        (first, first_vectors), (last, last_vectors) = group[0], group[-1]
        parts = [
            first_vectors[: first.core_in_window.start],
            *(window_vectors[window.core_in_window] for window, window_vectors in group),
            last_vectors[last.core_in_window.stop :],
        ]
        yield slice(first.words.start, last.words.stop), slice(first.core.start, last.core.stop), torch.cat(parts)
