"""Finding and reading the annotated documents under a path."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from kbner.corpus import readers
from kbner.corpus.brat import annotation_file_of, read_brat, text_file_of
from kbner.corpus.ids import file_ids
from kbner.corpus.json_files import NotADocument
from kbner.corpus.readers import Purpose, read_documents
from kbner.corpus.source import Source, suffix_of
from kbner.corpus.task import Task
from kbner.corpus.writers import CONFIGURATION_SUFFIX
from kbner.document import Document
from kbner.errors import KbnerError
from kbner.files import files_under, require_path
from kbner.progress import log, track

_SUFFIXES = (
    *readers.JSON_SUFFIXES,
    *readers.XML_SUFFIXES,
    *readers.CONLL_SUFFIXES,
    *readers.PUBTATOR_SUFFIXES,
    *readers.TEXT_SUFFIXES,
    ".tsv",
)


def read_annotated(
    path: Path, *, texts: Mapping[str, str] | None = None, suggestions: bool = False
) -> list[tuple[Document, Path]]:
    """Return each document with its file.

    `texts`, by id, stand in for the missing `.txt` of an `.ann`. With `suggestions`, a Prodigy or Label Studio file
    that nobody has reviewed is read as well.
    """
    require_path(path)
    files, passed_over = _files_in(path) if path.is_dir() else ([_annotation_file(path)], [])
    ids = file_ids(files)
    purpose = Purpose.ANNOTATIONS if suggestions else Purpose.GOLD
    found = []
    for file in track(files, f"Reading {path}"):
        try:
            found += [(document, file) for document in _read(file, ids[file], texts or {}, purpose)]
        except NotADocument:
            if file == path:
                raise
            passed_over.append(file)
    if path.is_dir() and not set(files) - set(passed_over):
        raise KbnerError(f"{path} holds no annotated files. Give a folder of brat, JSONL, CoNLL or other annotations.")
    if passed_over:
        log.warning(
            "%s: passed over %d files that are not part of the annotated corpus, such as %s.",
            path,
            len(passed_over),
            passed_over[0].relative_to(path),
        )
    return found


def _annotation_file(path: Path) -> Path:
    return annotation_file_of(path) if path.suffix.lower() == ".txt" and annotation_file_of(path).exists() else path


def _files_in(folder: Path) -> tuple[list[Path], list[Path]]:
    """Return the files to read and those to pass over: brat archives carry other JSON and XML beside the corpus."""
    files = files_under(folder)
    candidates = [f for f in files if suffix_of(f) in _SUFFIXES and not f.name.endswith(CONFIGURATION_SUFFIX)]
    if brat := [file for file in files if file.suffix.lower() == ".ann"]:
        texts = set(map(text_file_of, brat))
        return brat, [file for file in candidates if file not in texts]
    return candidates, []


def _read(file: Path, id: str, texts: Mapping[str, str], purpose: Purpose) -> list[Document]:
    if file.suffix.lower() == ".ann":
        return [replace(read_brat(file, None if text_file_of(file).exists() else texts.get(id)), id=id)]
    results = list(read_documents(Source.of_file(file, id), purpose))
    documents = [result.document for result in results if isinstance(result, Task)]
    if errors := [result for result in results if isinstance(result, KbnerError)]:
        # Only a file with no document in it may be passed over; a bad record among good ones is a fault.
        raise KbnerError(str(errors[0])) if documents else errors[0]
    return documents
