"""The ONNX Runtime back end. It imports neither torch nor transformers."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kbner.encoding.windows import Window, Windower
from kbner.errors import first_line, missing_extra

try:
    import onnxruntime
except ImportError:
    raise missing_extra("onnx") from None


class ExportedNetwork:
    """A graph for each method of a network."""

    def __init__(self, files: Mapping[str, Path]) -> None:
        self._sessions = {method: _session(file) for method, file in files.items()}

    def run(self, method: str, *inputs: NDArray[Any]) -> NDArray[Any]:
        session = self._sessions[method]
        # Inputs are named by position, since a graph lacks those that it turned out not to need.
        feed = {wanted.name: inputs[int(wanted.name.rpartition("_")[2])] for wanted in session.get_inputs()}
        result: NDArray[Any] = session.run(None, feed)[0]
        return result


class ExportedEncoder:
    device = "cpu (ONNX Runtime)"

    def __init__(self, network: ExportedNetwork, windower: Windower, layers: list[int]) -> None:
        self._network, self.windower, self.layers = network, windower, layers

    def encode(self, windows: Iterable[Window]) -> Iterator[NDArray[np.float32]]:
        # One window at a time needs no padding, and int8 scales then never depend on a window's neighbours.
        for window in windows:
            yield self._network.run("forward", window.ids[None], window.first_pieces[None], window.end_pieces[None])[0]

    def join(self, parts: Sequence[NDArray[np.float32]]) -> NDArray[np.float32]:
        return np.concatenate(parts)


def _session(file: Path) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = _thread_count()
    # Threads that spin while Python decodes would burn a core each for nothing.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.log_severity_level = 4
    try:
        # That fused kernel takes several times as long on a CPU as the two that it replaces.
        return onnxruntime.InferenceSession(
            file, options, providers=["CPUExecutionProvider"], disabled_optimizers=["SkipLayerNormFusion"]
        )
    except Exception as error:  # its errors share no other base
        raise ValueError(f"{file.name}: {first_line(error).rpartition(':')[2].strip()}") from None


def _thread_count() -> int:
    """Follow OMP_NUM_THREADS as torch does. Left alone, ONNX Runtime takes every core, whatever Slurm allots."""
    asked = os.environ.get("OMP_NUM_THREADS", "")
    if asked.isdecimal():
        return max(int(asked), 1)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
