"""A frozen encoder's word vectors, kept on disk so that each window is encoded once, however many runs read it."""

import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from filelock import FileLock
from numpy.typing import NDArray

from kbner.encoding.encoder import Encoder
from kbner.encoding.windows import Window
from kbner.encoding.words import Indices
from kbner.progress import track

_KEY_BYTES = 16
_INDEX_RECORD = np.dtype([("key", f"V{_KEY_BYTES}"), ("start", "<i8"), ("stop", "<i8")])
_HALF_LIMIT = float(np.finfo(np.float16).max)


class VectorStore:
    """Two append-only files: rows of 16-bit floats, and an index written after the rows that it names."""

    def __init__(self, folder: Path, encoder: Encoder) -> None:
        self._encoder = encoder
        folder.mkdir(parents=True, exist_ok=True)
        name = f"{encoder.fingerprint()}-{'bf16' if encoder.device.bfloat16 else 'fp32'}"
        self._rows_file, self._index_file = folder / f"{name}.rows", folder / f"{name}.index"
        self._lock = FileLock(folder / f"{name}.lock")
        self._row_bytes = 2 * int(np.prod(encoder.vector_shape))
        self._index: dict[bytes, slice] = {}

    def rows_of(self, windows: Sequence[Window]) -> list[slice]:
        """Return where each window's words lie in `rows()`, encoding those that are not there yet."""
        keys = [_key(window) for window in windows]
        if not all(key in self._index for key in keys):
            with self._lock:
                self._read_index()
                self._append({key: window for key, window in zip(keys, windows, strict=True) if key not in self._index})
        return [self._index[key] for key in keys]

    def core_rows(self, windows: Sequence[Window]) -> Indices:
        """Return the row of each word that the windows label, in order."""
        places = zip(self.rows_of(windows), windows, strict=True)
        return np.concatenate([np.arange(place.start, place.stop)[window.core_in_window] for place, window in places])

    def missing(self, windows: Sequence[Window]) -> list[Window]:
        self._read_index()
        return [window for window in windows if _key(window) not in self._index]

    def rows(self) -> NDArray[np.float16]:
        count = max(place.stop for place in self._index.values())
        return np.memmap(self._rows_file, np.float16, "r", shape=(count, *self._encoder.vector_shape))

    def encode(self, windows: Sequence[Window]) -> Iterator[torch.Tensor]:
        """Yield what `Encoder.encode` would."""
        places = self.rows_of(windows)
        if places:
            rows, device = self.rows(), self._encoder.device.torch_device
            yield from (torch.tensor(rows[place], device=device).float() for place in places)

    def _read_index(self) -> None:
        data = self._index_file.read_bytes() if self._index_file.exists() else b""
        records = np.frombuffer(data, _INDEX_RECORD, len(data) // _INDEX_RECORD.itemsize)
        stored = self._rows_file.stat().st_size // self._row_bytes if self._rows_file.exists() else 0
        self._index = {key: slice(start, stop) for key, start, stop in records.tolist() if stop <= stored}

    def _append(self, windows: dict[bytes, Window]) -> None:
        start = max((place.stop for place in self._index.values()), default=0)
        with self._rows_file.open("ab") as rows, self._index_file.open("ab") as index:
            # An interrupted writer may have left part of a window behind.
            rows.truncate(start * self._row_bytes)
            index.truncate(len(self._index) * _INDEX_RECORD.itemsize)
            encoded = self._encoder.encode(windows.values())
            for key, vectors in zip(track(windows, "Encoding windows"), encoded, strict=True):
                rows.write(vectors.clamp(-_HALF_LIMIT, _HALF_LIMIT).half().cpu().numpy().tobytes())
                rows.flush()
                index.write(np.array([(key, start, start + len(vectors))], _INDEX_RECORD).tobytes())
                index.flush()
                self._index[key] = slice(start, start + len(vectors))
                start += len(vectors)


def _key(window: Window) -> bytes:
    content = np.concatenate([[window.word_count], window.first_pieces, window.end_pieces, window.ids])
    return hashlib.blake2b(content.tobytes(), digest_size=_KEY_BYTES).digest()
