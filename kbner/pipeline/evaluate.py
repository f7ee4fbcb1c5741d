"""`kbner.evaluate`: scoring one set of annotations against another."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path

from kbner.corpus.annotated import read_annotated
from kbner.document import Document
from kbner.errors import KbnerError, UsageError
from kbner.evaluation.relations import score_relations
from kbner.evaluation.scores import Scores, score
from kbner.progress import log

_ADVICE = "Extract from the gold corpus's own texts."


def evaluate(gold: str | Path, predicted: str | Path, *, labels: Collection[str] | None = None) -> Scores:
    """Score the documents under two paths. A gold document with no prediction counts as all missed."""
    pairs = read_pairs(gold, predicted)
    mentions, relations = score(pairs, labels=labels), score_relations(pairs, types=labels)
    if unknown := set(labels or ()) - mentions.labels.keys() - relations.labels.keys():
        raise UsageError(f"No mention is labelled {', '.join(sorted(unknown))}. Check the spelling in --labels.")
    return replace(mentions, relations=relations if relations.labels else None)


def read_pairs(gold: str | Path, predicted: str | Path) -> list[tuple[Document, Document]]:
    """Pair each gold document with its prediction: by id or, as some formats have none, by its text."""
    wanted = _by_id(read_annotated(Path(gold)))
    if not wanted:
        raise KbnerError(f"{gold} holds no documents. Give an annotated corpus.")
    texts = {id: document.text.rstrip() for id, document in wanted.items()}
    stand_ins = {id: document.text for id, document in wanted.items()}
    found = _by_id(read_annotated(Path(predicted), texts=stand_ins, suggestions=True))

    partners = {id: found.pop(id) for id in wanted if id in found and found[id].text.rstrip() == texts[id]}
    by_text: dict[str, list[str]] = {}
    for id in reversed(found):
        by_text.setdefault(found[id].text.rstrip(), []).append(id)
    for id in wanted:
        if id not in partners and by_text.get(texts[id]):
            partners[id] = found.pop(by_text[texts[id]].pop())

    missing = wanted.keys() - partners.keys()
    if changed := missing & found.keys():
        raise KbnerError(
            f"The text of {min(changed)} differs between {gold} and {predicted}, so offsets cannot be compared. "
            + _ADVICE
        )
    if found and not partners:
        raise KbnerError(
            f"No document is in both: {gold} has {min(wanted)!r}, {predicted} has {min(found)!r}. {_ADVICE}"
        )
    if missing:
        log.warning(
            "%d gold documents, such as %s, have no prediction and count as missed.", len(missing), min(missing)
        )
    if found:
        log.warning(
            "%d predicted documents, such as %s, are not in the gold corpus and are not scored.", len(found), min(found)
        )
    return [(document, partners.get(id) or Document(id, document.text)) for id, document in wanted.items()]


def _by_id(read: Iterable[tuple[Document, Path]]) -> dict[str, Document]:
    documents: dict[str, Document] = {}
    for document, file in read:
        if documents.setdefault(document.id, document) != document:
            raise KbnerError(f"{file} repeats the document id {document.id!r}. Give each document its own id.")
    return documents
