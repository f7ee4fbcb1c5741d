"""From a source to its documents: which reader a file gets, and what is done with every reader's result."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from enum import Enum, auto

from kbner.corpus.bioc import bioc_record, read_bioc_document
from kbner.corpus.conll import looks_like_conll, read_conll
from kbner.corpus.cutting import cut_skipped
from kbner.corpus.jats import read_jats
from kbner.corpus.json_files import NotADocument, read_json
from kbner.corpus.markup import children, descendants, parse_xml, read_any_xml, tag_of
from kbner.corpus.outline import Paper, outlined, select_methods
from kbner.corpus.plain_text import read_plain_text
from kbner.corpus.pubtator import looks_like_pubtator, read_pubtator
from kbner.corpus.softcite import is_softcite, read_softcite
from kbner.corpus.source import Source
from kbner.corpus.tally import Tally
from kbner.corpus.task import Status, Task
from kbner.corpus.tei import read_tei
from kbner.corpus.xmi import read_xmi
from kbner.document import Document
from kbner.errors import KbnerError, missing_extra

JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
XML_SUFFIXES = (".xml", ".nxml", ".tei", ".jats", ".bioc", ".xmi")
CONLL_SUFFIXES = (".conll", ".iob", ".iob2", ".bio")
PUBTATOR_SUFFIXES = (".pubtator",)
MARKDOWN_SUFFIXES = (".md", ".markdown")
TEXT_SUFFIXES = (".txt", ".text")
_UNREAD_SUFFIXES = (".html", ".htm", ".rtf", ".doc", ".docx", ".odt", ".epub", ".zip", ".tar", ".tgz")
_CHARACTERS_TO_RECOGNISE = 100_000

_Result = Paper | Task | KbnerError


class Purpose(Enum):
    TEXT = auto()  # every document, without its annotations
    GOLD = auto()  # only annotations that can be learnt from
    ANNOTATIONS = auto()  # as GOLD, but a file that nobody has reviewed gives its suggestions
    EVERYTHING = auto()  # as ANNOTATIONS, and papers too


def read_documents(source: Source, purpose: Purpose, sections: str | None = None) -> Iterator[Task | KbnerError]:
    """Yield each document of a source, or the error that says why it cannot be read."""
    tally = Tally()
    try:
        results = _read(source, purpose, tally)
        for result in results if purpose is Purpose.TEXT else _trusted(results, source, purpose, tally):
            try:
                yield Task(_finish(result, source, purpose, sections), _status(result))
            except KbnerError as error:
                yield error
    except KbnerError as error:
        yield error
    # What happened to annotations does not matter to those who only want the text.
    if purpose is not Purpose.TEXT:
        tally.report(source.name)


def _read(source: Source, purpose: Purpose, tally: Tally) -> Iterator[_Result]:
    suffix, needs_annotations = source.suffix, purpose in (Purpose.GOLD, Purpose.ANNOTATIONS)
    if suffix in JSON_SUFFIXES:
        yield from read_json(source, tally, annotated=purpose is not Purpose.TEXT)
    elif suffix in XML_SUFFIXES:
        yield from _read_xml(source, needs_annotations, tally, annotated=purpose is not Purpose.TEXT)
    elif suffix in CONLL_SUFFIXES:
        yield from map(Task, read_conll(source.read_collection(), source.name, source.id))
    elif suffix in PUBTATOR_SUFFIXES:
        yield from map(Task, read_pubtator(source.read_collection(), source.name, tally))
    elif suffix not in (".pdf", *MARKDOWN_SUFFIXES, *_UNREAD_SUFFIXES):
        yield from _read_text(source, needs_annotations, tally)
    elif needs_annotations:
        raise _not_annotated(source)
    elif suffix == ".pdf":
        yield _read_pdf(source)
    elif suffix in MARKDOWN_SUFFIXES:
        from kbner.corpus.markdown import read_markdown

        yield read_markdown(source.read_text(), source.id)
    else:
        raise KbnerError(f"{source.name} is of a kind that kbner does not read. Unpack it, or save it as text or PDF.")


def _read_text(source: Source, needs_annotations: bool, tally: Tally) -> Iterator[_Result]:
    """CoNLL and PubTator files usually end in .txt too, so their content must tell them from prose."""
    text = source.read_text()
    start = text[:_CHARACTERS_TO_RECOGNISE]
    if looks_like_pubtator(start):
        yield from map(Task, read_pubtator(text, source.name, tally))
    elif looks_like_conll(start):
        yield from map(Task, read_conll(text, source.name, source.id))
    elif source.suffix in (".tsv", ".csv"):
        raise NotADocument(
            f"{source.name} is a table, but not CoNLL. "
            "Put a token on each line and its tag, such as O or B-Tool, last, with tabs or spaces between."
        )
    elif needs_annotations:
        raise _not_annotated(source)
    else:
        yield read_plain_text(Document(source.id, text))


def _read_xml(source: Source, needs_annotations: bool, tally: Tally, *, annotated: bool) -> Iterator[_Result]:
    root = parse_xml(source.read_bytes(), source.name)
    tag = tag_of(root)
    if tag == "xmi":
        yield Task(read_xmi(root, source, tally, annotated=annotated))
    elif tag == "typesystemdescription":
        raise NotADocument(f"{source.name} is a UIMA type system, not a document. Give the .xmi files.")
    elif tag == "collection" and (documents := children(root, "document")):
        for number, document in enumerate(documents, 1):
            where = f"{source.name}:{document.sourceline}"
            try:
                yield read_bioc_document(bioc_record(document), f"{source.id}-{number}", where, tally)
            except ValueError as error:
                yield KbnerError(f"{where}: {error}. Correct the document.")
    elif tag in ("tei", "teicorpus"):
        if is_softcite(root):
            yield from map(Task, read_softcite(root, source.id, source.name, tally))
        elif needs_annotations:
            raise _not_annotated(source)
        else:
            yield from read_tei(root, source.id)
    elif needs_annotations:
        raise _not_annotated(source)
    elif any(
        children(article, "front", "body") for article in ([root] if tag == "article" else descendants(root, "article"))
    ):
        yield from read_jats(root, source.id)
    else:
        yield replace(read_plain_text(read_any_xml(root, source.id).document), exact=False)


def _read_pdf(source: Source) -> Paper:
    try:
        from kbner.corpus.pdf.paper import read_pdf
    except ModuleNotFoundError:
        raise KbnerError(f"{source.name} is a PDF. {missing_extra('pdf')}") from None
    return read_pdf(source.read_bytes(), source.name, source.id)


def _not_annotated(source: Source) -> NotADocument:
    return NotADocument(
        f"{source.name} holds no annotations. "
        "Give brat, JSONL, CoNLL, PubTator, BioC, SoftCite TEI, or an export of Prodigy, doccano or Label Studio."
    )


def _trusted(results: Iterable[_Result], source: Source, purpose: Purpose, tally: Tally) -> Iterator[_Result]:
    """Leave out the tasks that nobody has accepted: to train on them would teach a model its own mistakes."""
    suggestions: list[Task] = []
    any_reviewed = any_refused = False
    for result in results:
        if not isinstance(result, Task) or result.status is Status.REVIEWED:
            any_reviewed = True
            yield result
        elif result.status is Status.SUGGESTED:
            suggestions.append(result)
        else:
            any_refused = True
            tally.add(f"tasks left out, as {result.status.value}")
    if any_reviewed or any_refused:
        tally.add(f"tasks left out, as {Status.SUGGESTED.value}", len(suggestions))
    elif purpose is not Purpose.GOLD:
        yield from suggestions
    elif suggestions:
        raise KbnerError(
            f"{source.name} holds only suggestions that nobody has reviewed. "
            "Correct them in Prodigy or Label Studio, and give its export."
        )


def _status(result: _Result) -> Status:
    if isinstance(result, Task):
        return result.status
    return Status.REVIEWED if isinstance(result, Paper) and result.document.mentions else Status.SUGGESTED


def _finish(result: _Result, source: Source, purpose: Purpose, sections: str | None) -> Document:
    if isinstance(result, KbnerError):
        raise result
    document = result.document
    where = source.name if document.id == source.id else f"{source.name} ({document.id})"
    if isinstance(result, Paper):
        if not result.exact and not document.text.strip():
            raise KbnerError(f"{where} has no text. Check that it is the whole paper.")
        document = outlined(result, sections, where)
        document = document if result.exact else cut_skipped(document)
    elif document.sections:
        document = select_methods(document, where) if sections else document
    elif purpose is Purpose.TEXT or sections:
        document = outlined(read_plain_text(document), sections, where)
    return replace(document, mentions=(), relations=()) if purpose is Purpose.TEXT else document
