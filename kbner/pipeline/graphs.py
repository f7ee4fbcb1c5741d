"""Tracing a trained model's networks into ONNX graphs, and quantising them."""

import logging
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import nn

from kbner.encoding.encoder import Encoder
from kbner.ner.head import Head
from kbner.pipeline.exported_parts import graph_file
from kbner.pipeline.model import Model
from kbner.pipeline.torch_parts import TorchParts
from kbner.relations.marker_head import MarkerHead
from kbner.relations.pair_head import PairHead

_OPSET = 18
# Sizes that vary, for the examples that tracing needs. They differ, so that none is taken for another.
_SIZES = {"tokens": 11, "words": 7, "pairs": 3}

# An input's type, and its shape with a name for each size that varies.
Input = tuple[torch.dtype, Sequence[int | str]]


@dataclass(frozen=True, slots=True)
class Graph:
    """A function of tensors. `modules` hold all the weights that it uses."""

    file: str
    function: Callable[..., torch.Tensor]
    modules: Sequence[nn.Module]
    inputs: Sequence[Input]

    def write(self, path: Path) -> None:
        examples = tuple(
            torch.ones([size if isinstance(size, int) else _SIZES[size] for size in shape], dtype=dtype)
            for dtype, shape in self.inputs
        )
        varying: Mapping[str, Mapping[int, str]] = {
            f"input_{index}": {axis: size for axis, size in enumerate(shape) if isinstance(size, str)}
            for index, (_, shape) in enumerate(self.inputs)
        }
        # The tracer warns of every Python branch. Export checks the graph's results instead.
        with warnings.catch_warnings(action="ignore"), torch.no_grad():
            torch.onnx.export(
                _Traced(self).eval(),
                examples,
                path,
                input_names=list(varying),
                dynamic_axes=varying,
                opset_version=_OPSET,
                dynamo=False,
            )


class _Traced(nn.Module):
    def __init__(self, graph: Graph) -> None:
        super().__init__()
        self.held, self._function = nn.ModuleList(graph.modules), graph.function

    def forward(self, *inputs: torch.Tensor) -> torch.Tensor:
        return self._function(*inputs)


def graphs_of(model: Model, parts: TorchParts) -> Iterator[Graph]:
    marking = {relater.head: relater.encoder for relater in model.relaters if relater.method == "markers"}
    read = {tagger.encoder for tagger in model.taggers} | {r.encoder for r in model.relaters if r.method == "pairs"}
    for name, encoder in parts.encoders.items():
        if encoder in read:
            inputs = [(torch.long, (1, "tokens")), (torch.long, (1, "words")), (torch.long, (1, "words"))]
            yield Graph(graph_file(name, "forward"), encoder.pooled, [encoder.model], inputs)
    for name, head in parts.heads.items():
        if isinstance(head, Head):
            yield _mention_graph(name, head)
        elif isinstance(head, PairHead):
            yield from _pair_graphs(name, head)
        elif isinstance(own := marking[head], Encoder):
            yield _marker_graph(name, head, own)


def _mention_graph(name: str, head: Head) -> Graph:
    shape = head.shape
    vectors, features = (1, "words", shape.layers, shape.vector_width), (1, "words", shape.features)
    return Graph(graph_file(name, "forward"), head.forward, [head], [(torch.float, vectors), (torch.float, features)])


def _pair_graphs(name: str, head: PairHead) -> Iterator[Graph]:
    shape = head.shape
    vectors = (torch.float, ("words", shape.layers, shape.vector_width))
    yield Graph(graph_file(name, "narrow"), head.narrow, [head], [vectors])
    inputs = [
        (torch.float, ("words", shape.readers, shape.word_width)),
        (torch.bool, ("words", shape.labels + 1)),
        (torch.long, ("pairs", 2, 2)),
        (torch.long, ("pairs", 2)),
        (torch.long, ("pairs",)),
        (torch.float, ("pairs", shape.features)),
        (torch.bool, ("pairs", 1 + shape.types)),
    ]
    yield Graph(graph_file(name, "chances"), head.chances, [head], inputs)


def _marker_graph(name: str, head: MarkerHead, encoder: Encoder) -> Graph:
    inputs: list[Input] = [
        (torch.long, ("pairs", "tokens")),
        (torch.bool, ("pairs", "tokens")),
        (torch.long, ("pairs", 2)),
        (torch.bool, ("pairs", 1 + head.shape.types)),
    ]
    return Graph(graph_file(name, "chances"), head.chances, [head, encoder.model], inputs)


def quantise(file: Path) -> None:
    from onnxruntime.quantization import QuantType, quantize_dynamic

    # It logs advice to the root logger, and so gives that a handler which would print kbner's notices twice.
    logging.root.addHandler(silent := logging.NullHandler())
    try:
        # With the full range, sums overflow on a CPU without VNNI, and the model may be run on any.
        quantize_dynamic(
            file, file, ["MatMul", "LSTM"], per_channel=True, reduce_range=True, weight_type=QuantType.QInt8
        )
    finally:
        logging.root.removeHandler(silent)
