"""What extraction asks of a back end. Windows, features and decoding lie outside it, and so exist once."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, Protocol

from numpy.typing import NDArray

from kbner.encoding.windows import Window, Windower
from kbner.encoding.words import Words

# Word vectors of shape (words, layers, width), in the back end's own array type, so that they can stay on a GPU.
Vectors = Any


class Network(Protocol):
    def run(self, method: str, *inputs: NDArray[Any] | Vectors) -> NDArray[Any]:
        """Apply one of the network's methods, with no dropout and no gradients."""


class VectorSource(Protocol):
    def encode(self, windows: Sequence[Window]) -> Iterator[Vectors]: ...


class WordEncoder(Protocol):
    windower: Windower
    layers: list[int]

    @property
    def device(self) -> object: ...

    def encode(self, windows: Iterable[Window]) -> Iterator[Vectors]: ...

    def join(self, parts: Sequence[Vectors]) -> Vectors: ...


@dataclass(frozen=True, slots=True)
class Encoded:
    """A document's windows, and their vectors as they come."""

    windows: Sequence[Window]
    vectors: Iterator[Vectors]


def encode_together(encoder: WordEncoder, texts: Sequence[Words], stored: VectorSource | None = None) -> list[Encoded]:
    """Encode several documents in one stream, so that short ones share batches. Read each to its end, in order."""
    windows = [encoder.windower.windows(words) for words in texts]
    stream = (stored or encoder).encode([window for of_text in windows for window in of_text])
    return [Encoded(of_text, islice(stream, len(of_text))) for of_text in windows]
