"""Writing whatever was read in another format."""

from collections.abc import Iterable
from pathlib import Path

from kbner.corpus.inputs import Inputs
from kbner.corpus.writers import TASK_FORMATS, open_writer
from kbner.document import Document
from kbner.errors import KbnerError
from kbner.progress import track


def convert(inputs: Inputs, format: str, out: Path | None) -> int:
    """Return how many documents were written. `inputs` counts those that were not."""
    documents: Iterable[Document] = track(inputs, "Converting", inputs.count)
    written, gold = 0, False
    if format in TASK_FORMATS:
        # Papers and a model's output must reach annotators as work to do, so all is read before any is called done.
        documents = list(documents)
        scores = [mention.score for document in documents for mention in document.mentions]
        gold = inputs.all_reviewed and set(scores) == {None}
    with open_writer(format, out, gold=gold) as write:
        for document in documents:
            try:
                write(document)
            except KbnerError as error:
                inputs.skip(error)
            else:
                written += 1
        if inputs.failures and not written:
            raise KbnerError("No document could be read, so nothing was written. Mend the faults named above.")
    return written
