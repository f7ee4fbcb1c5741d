"""A head on its encoder: from words to tag probabilities."""

from collections.abc import Iterable, Iterator, Sequence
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


def vote(taggers: Sequence[Tagger], words: Words, title: str, snapshot: Snapshot | None) -> tuple[Channels, Scores]:
    """Average each channel's tag probabilities over the taggers that have it. Taggers on one encoder share its pass."""
    channels = Channels(tuple(sorted({channel for tagger in taggers for channel in tagger.channels.items})))
    features = {
        scheme: torch.from_numpy(input_features(words, title, scheme, snapshot))
        for scheme in {tagger.match_scheme for tagger in taggers}
    }
    total = np.zeros((len(words), len(channels), TAG_COUNT), dtype=np.float32)
    for encoder in dict.fromkeys(tagger.encoder for tagger in taggers):
        sharing = [tagger for tagger in taggers if tagger.encoder is encoder]
        windows = encoder.windower.windows(words)
        for span, core, vectors in _passages(windows, (sharing[0].stored_vectors or encoder).encode(windows)):
            for tagger in sharing:
                with torch.no_grad():
                    given = features[tagger.match_scheme][span].to(vectors.device)
                    scores = tagger.head.eval()(vectors[None], given[None])[0].cpu().numpy()
                chances = tag_probabilities(
                    scores / TEMPERATURE, open_start=span.start > 0, open_end=span.stop < len(words)
                )
                columns = [channels.items.index(channel) for channel in tagger.channels.items]
                total[core, columns] += chances[core.start - span.start : core.stop - span.start]
    total /= np.array([[sum(item in tagger.channels.items for tagger in taggers)] for item in channels.items])
    return channels, total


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
