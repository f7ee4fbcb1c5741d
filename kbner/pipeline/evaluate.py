"""`kbner.evaluate`: scoring one set of annotations against another."""

from collections.abc import Collection, Mapping
from pathlib import Path

from kbner.corpus.annotated import read_annotated
from kbner.document import Document
from kbner.errors import KbnerError, UsageError
from kbner.evaluation.scores import Scores, score
from kbner.progress import log


def evaluate(gold: str | Path, predicted: str | Path, *, labels: Collection[str] | None = None) -> Scores:
    """Score the documents under two paths, paired by id. A gold document with no prediction counts as all missed."""
    wanted = _by_id(Path(gold))
    found = _by_id(Path(predicted), {id: document.text for id, document in wanted.items()})
    if not wanted:
        raise KbnerError(f"{gold} holds no documents. Give an annotated corpus.")
    if found and not wanted.keys() & found.keys():
        raise KbnerError(
            f"No document id is in both: {gold} has {min(wanted)!r}, {predicted} has {min(found)!r}. "
            "Extract from the gold corpus's own texts."
        )
    for id in wanted.keys() & found.keys():
        if wanted[id].text.rstrip() != found[id].text.rstrip():
            raise KbnerError(
                f"The text of {id} differs between {gold} and {predicted}, so offsets cannot be compared. "
                "Extract from the gold corpus's own texts."
            )
    if missing := wanted.keys() - found.keys():
        log.warning(
            "%d gold documents, such as %s, have no prediction and count as missed.", len(missing), min(missing)
        )
    if surplus := found.keys() - wanted.keys():
        log.warning(
            "%d predicted documents, such as %s, are not in the gold corpus and are not scored.",
            len(surplus),
            min(surplus),
        )
    scores = score(
        ((document, found.get(id) or Document(id, document.text)) for id, document in wanted.items()), labels=labels
    )
    if unknown := set(labels or ()) - scores.labels.keys():
        raise UsageError(f"No mention is labelled {', '.join(sorted(unknown))}. Check the spelling in --labels.")
    return scores


def _by_id(path: Path, texts: Mapping[str, str] | None = None) -> dict[str, Document]:
    documents: dict[str, Document] = {}
    for document, file in read_annotated(path, texts=texts):
        if documents.setdefault(document.id, document) != document:
            raise KbnerError(f"{file} repeats the document id {document.id!r}. Give each document its own id.")
    return documents
