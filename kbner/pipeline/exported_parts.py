"""An exported model's networks on disk, as ONNX graphs."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from tokenizers import Tokenizer

from kbner.encoding.exported import ExportedEncoder, ExportedNetwork
from kbner.encoding.windows import Windower
from kbner.errors import first_line
from kbner.pipeline.folders import Record

TOKENIZER_FILE = "tokenizer.json"


def graph_file(name: str, method: str) -> str:
    return f"{name}.{method}.onnx"


@dataclass(frozen=True, slots=True)
class ExportedReader:
    """`graphs` are the names of the folder's ONNX files."""

    folder: Path
    graphs: Collection[str]

    def encoder(self, name: str, record: Record) -> ExportedEncoder:
        try:
            tokenizer = Tokenizer.from_file(str(self.folder / name / TOKENIZER_FILE))
        except Exception as error:  # tokenizers raises nothing narrower
            raise ValueError(f"{name}/{TOKENIZER_FILE}: {first_line(error)}") from None
        # An encoder that only reads marked pairs is a part of their classifier's graph.
        methods = ["forward"] if graph_file(name, "forward") in self.graphs else []
        return ExportedEncoder(self._network(name, *methods), Windower(tokenizer, record["window"]), record["layers"])

    def head(self, name: str, record: Record, encoder: object) -> ExportedNetwork:
        return self._network(name, "forward")

    def relation_head(self, name: str, record: Record, encoder: object) -> ExportedNetwork:
        return self._network(name, "chances", *(["narrow"] if record["method"] == "pairs" else []))

    def _network(self, name: str, *methods: str) -> ExportedNetwork:
        return ExportedNetwork({method: self.folder / graph_file(name, method) for method in methods})
