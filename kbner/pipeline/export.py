"""`kbner.export`: a model as ONNX graphs, in int8 where its findings stay the same."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass, replace
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path

from kbner.corpus.inputs import Inputs
from kbner.defaults import DEFAULT_THRESHOLD
from kbner.document import Document
from kbner.encoding.device import require_precision
from kbner.encoding.outliers import outliers_tamed
from kbner.encoding.words import split_words
from kbner.errors import KbnerError, first_line, missing_extra
from kbner.files import new_folder, require_empty_folder
from kbner.pipeline.exported_parts import TOKENIZER_FILE
from kbner.pipeline.graphs import Graph, graphs_of, quantise
from kbner.pipeline.manifest import write_manifest
from kbner.pipeline.model import Model
from kbner.pipeline.model_folder import load
from kbner.pipeline.sources import PathArgument, one_or_several
from kbner.pipeline.torch_parts import TorchParts
from kbner.progress import log, track

_CHECKED_CHARACTERS = 60_000
_CALIBRATION_WINDOWS = 16
# A finding this close to the threshold comes and goes with any rounding, and is about as often wrong as right.
_SURE = DEFAULT_THRESHOLD + 0.15
_MOST_DRIFT = 0.02
# With fewer findings than this, seeing no drift would say little.
_LEAST_FINDINGS = 100


@dataclass(frozen=True, slots=True)
class ExportReport:
    """`findings` are the sure mentions and relations of either model; `drifted` are those that the other lacks."""

    precision: str
    findings: int
    drifted: int

    @property
    def agrees(self) -> bool:
        return self.drifted <= _MOST_DRIFT * self.findings


def export(
    model: PathArgument,
    out: PathArgument,
    *,
    check: PathArgument | Sequence[PathArgument] = (),
    precision: str = "auto",
) -> ExportReport:
    """Write `model` into the new folder `out` for ONNX Runtime, checked against the original on the texts `check`."""
    require_precision(precision)
    if not find_spec("onnx"):
        raise missing_extra("onnx")
    require_empty_folder(Path(out))
    documents = _check_texts(one_or_several(check))
    parts = TorchParts.of(original := load(model, device="cpu", precision="fp32"), model)
    expected = _extracted(original, documents, "Running the original")
    with new_folder(Path(out)) as folder:
        for name, encoder in parts.encoders.items():
            (folder / name).mkdir()
            encoder.windower.tokenizer.save(str(folder / name / TOKENIZER_FILE))
        graphs = list(graphs_of(original, parts))

        def tried(kind: str) -> ExportReport:
            _write_graphs(graphs, parts, documents, folder, kind)
            listing = {graph.file: kind for graph in graphs}
            write_manifest(original, folder, parts.shapes, graphs=listing)
            report = _compare(kind, expected, _extracted(load(folder), documents, f"Checking {kind}"))
            card = {**original.card, "export": asdict(report)}
            write_manifest(replace(original, card=card), folder, parts.shapes, graphs=listing)
            return report

        if precision == "auto" and sum(score >= _SURE for score in _findings(expected).values()) < _LEAST_FINDINGS:
            log.warning("The model finds too little in this text to judge int8 by. Give --check papers of its field.")
        elif precision == "auto":
            if (report := tried("int8")).agrees:
                return report
            log.warning("int8 changes %d of %d findings, so the export keeps fp32.", report.drifted, report.findings)
        if not (report := tried("fp32")).agrees:
            raise KbnerError(f"The graphs of {model} do not compute what it does. Use the model as it is.")
        return report


def _check_texts(paths: Sequence[PathArgument]) -> list[Document]:
    inputs = Inputs([Path(path) for path in paths] or [str(files("kbner") / "starter" / "corpus.jsonl")])
    documents, room = [], _CHECKED_CHARACTERS
    for document in inputs:
        documents.append(Document(document.id, document.mined_text[:room], title=document.title))
        if (room := room - len(documents[-1].text)) <= 0:
            break
    if inputs.failures or not any(document.text.strip() for document in documents):
        raise KbnerError("The export needs readable text to be checked on. Mend --check, or leave it out.")
    return documents


def _extracted(model: Model, documents: Sequence[Document], description: str) -> list[Document]:
    return list(track(replace(model, link_kinds={}).extract_many(documents), description, len(documents)))


def _write_graphs(
    graphs: Sequence[Graph], parts: TorchParts, documents: Sequence[Document], folder: Path, precision: str
) -> None:
    texts = [split_words(document.text) for document in documents]
    with ExitStack() as stack:
        for encoder in parts.encoders.values() if precision == "int8" else ():
            windows = [window for words in texts for window in encoder.windower.windows(words)]
            stack.enter_context(outliers_tamed(encoder, windows[:: max(len(windows) // _CALIBRATION_WINDOWS, 1)]))
        for graph in track(graphs, f"Writing {precision} graphs"):
            try:
                graph.write(folder / graph.file)
            except RuntimeError as error:
                raise KbnerError(
                    f"{graph.file} cannot be traced ({first_line(error)[:160]}). Use the model as it is."
                ) from None
            if precision == "int8":
                quantise(folder / graph.file)


def _compare(precision: str, expected: Sequence[Document], found: Sequence[Document]) -> ExportReport:
    ours, theirs = _findings(expected), _findings(found)
    sure = {finding for side in (ours, theirs) for finding, score in side.items() if score >= _SURE}
    return ExportReport(precision, len(sure), len(sure - (ours.keys() & theirs.keys())))


def _findings(documents: Sequence[Document]) -> dict[object, float]:
    scores: dict[object, float] = {}
    for number, document in enumerate(documents):
        places = {mention.id: (number, mention.label, mention.start, mention.end) for mention in document.mentions}
        scores |= {places[mention.id]: mention.score or 0.0 for mention in document.mentions}
        scores |= {(r.type, places[r.head], places[r.tail]): r.score or 0.0 for r in document.relations}
    return scores
