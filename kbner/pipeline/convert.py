"""Writing whatever was read in another format."""

from collections.abc import Iterable
from pathlib import Path

from kbner.corpus.inputs import Inputs
from kbner.corpus.writers import TASK_FORMATS
from kbner.document import Document
from kbner.pipeline.outputs import document_writer, write_each
from kbner.progress import track
from kbner.report.roles import Roles


def convert(inputs: Inputs, format: str, out: Path | None, roles: Roles | None = None) -> int:
    """Return how many documents were written. `inputs` counts those that were not."""
    documents: Iterable[Document] = track(inputs, "Converting", inputs.count)
    gold = False
    if format in TASK_FORMATS:
        # Papers and a model's output must reach annotators as work to do, so all is read before any is called done.
        documents = list(documents)
        scores = [mention.score for document in documents for mention in document.mentions]
        gold = inputs.all_reviewed and set(scores) == {None}
    with document_writer(format, out, roles=roles, gold=gold, count=inputs.count) as write:
        return sum(1 for _ in write_each(documents, write, inputs))
