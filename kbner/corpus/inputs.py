"""What a command is given to read: files, folders, standard input and PMC ids."""

import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from kbner.corpus import readers
from kbner.corpus.brat import annotation_file_of, read_brat, text_file_of
from kbner.corpus.ids import FileIds
from kbner.corpus.outline import SECTION_CHOICES, outlined
from kbner.corpus.plain_text import read_plain_text
from kbner.corpus.readers import Purpose, read_documents
from kbner.corpus.shard_index import SHARDS_MANIFEST, shard_files
from kbner.corpus.source import Line, Source, suffix_of
from kbner.corpus.task import Status, Task
from kbner.corpus.writers import CONFIGURATION_SUFFIX
from kbner.document import Document
from kbner.errors import KbnerError, UsageError
from kbner.files import require_path
from kbner.listing import SeenSet, walk
from kbner.progress import log

STANDARD_INPUT = Path("-")

_COLLECTION_SUFFIXES = (*readers.JSON_SUFFIXES, *readers.CONLL_SUFFIXES, *readers.PUBTATOR_SUFFIXES)
_SUFFIXES = (*readers.TEXT_SUFFIXES, *readers.MARKDOWN_SUFFIXES, ".pdf", *readers.XML_SUFFIXES, *_COLLECTION_SUFFIXES)
# A pipe has no suffix, and a record or a paper's markup must not be mined as prose.
_SIGNATURES = {b'{"': ".jsonl", b"<?xml": ".xml", b"<!DOCTYPE article": ".xml", b"%PDF-": ".pdf"}
_COMPANIONS = (".ann", ".conf", CONFIGURATION_SUFFIX, "typesystem.xml")


class Inputs:
    """The documents behind some paths, read one at a time. One that cannot be read is named, counted and skipped.

    `sections="methods"` leaves only the title and the methods to be mined. Annotations are kept only if `annotated`.
    """

    def __init__(self, paths: Sequence[Path | str], sections: str | None = None, *, annotated: bool = False) -> None:
        _check(sections)
        self.sections, self.annotated = sections, annotated
        self.files = FileIds(found for path in paths for found in _files(Path(path), annotated))
        self.collections = sum(is_collection(file) for file, _ in self.files)
        self.failures = 0
        self.all_reviewed = True  # whether every document read so far came with finished annotations

    @property
    def count(self) -> int | None:
        """The number of documents, as far as the names of the files tell."""
        return None if self.collections else len(self.files)

    def __iter__(self) -> Iterator[Document]:
        seen = SeenSet()
        for file, id in self.files:
            for result in read_file(file, id, self.sections, annotated=self.annotated):
                if isinstance(result, KbnerError):
                    self.skip(result)
                elif seen.is_new(result.document.id):
                    self.all_reviewed &= result.status is Status.REVIEWED
                    yield result.document
                else:
                    self.skip(repeated_id(file, result.document.id))

    def skip(self, error: KbnerError) -> None:
        log.error("Skipped: %s", error)
        self.failures += 1


def read_file(
    file: Path, id: str, sections: str | None, *, annotated: bool, line: Line | None = None
) -> Iterator[Task | KbnerError]:
    """Yield each document of one input, or of one line of it, or the error that says why it cannot be read."""
    result = None
    try:
        if annotated and file.suffix.lower() == ".txt" and annotation_file_of(file).exists():
            document = replace(read_brat(annotation_file_of(file), Source.of_file(file, id).read_text()), id=id)
            yield Task(outlined(read_plain_text(document), sections, str(file)) if sections else document)
            return
        source = Source.of_file(file, id, line) if line else _source(file, id)
        for result in read_documents(source, Purpose.EVERYTHING if annotated else Purpose.TEXT, sections):
            yield result
        if result is None and line is None:
            yield KbnerError(f"{file} holds no documents that can be used. Check the export that made it.")
    except KbnerError as error:
        yield error
    except OSError as error:
        yield KbnerError(f"{error.filename} cannot be read ({error.strerror}). Check its permissions.")


def is_collection(file: Path) -> bool:
    return suffix_of(file) in _COLLECTION_SUFFIXES


def repeated_id(file: Path, id: str) -> KbnerError:
    return KbnerError(f"{file} repeats the document id {id!r}. Give each its own id.")


def read_bytes(name: str, data: bytes, sections: str | None = None) -> list[Document]:
    """Read an upload as the file of that name would be read. The first fault raises KbnerError."""
    _check(sections)
    documents = []
    for result in read_documents(Source.of_bytes(name, data), Purpose.TEXT, sections):
        if isinstance(result, KbnerError):
            raise result
        documents.append(result.document)
    return documents


def _check(sections: str | None) -> None:
    if sections is not None and sections not in SECTION_CHOICES:
        raise UsageError(f"Sections cannot be selected by {sections!r}. Choose {' or '.join(SECTION_CHOICES)}.")


def _is_pmc_id(path: Path) -> bool:
    name = str(path).upper()
    return name.startswith("PMC") and name[3:].isdecimal() and not path.exists()


def _source(file: Path, id: str) -> Source:
    if file == STANDARD_INPUT:
        data = Source("Standard input", id, lambda: nullcontext(sys.stdin.buffer)).read_bytes()
        suffix = next((suffix for start, suffix in _SIGNATURES.items() if data.startswith(start)), "")
        return Source.of_bytes(f"stdin{suffix}", data)
    if _is_pmc_id(file):
        from kbner.corpus.europepmc import europe_pmc_source

        return europe_pmc_source(str(file).upper())
    return Source.of_file(file, id)


def _files(path: Path, annotated: bool) -> Iterator[tuple[Path, Path]]:
    """Yield each file with its real path."""
    if path != STANDARD_INPUT and not _is_pmc_id(path):
        require_path(path)
    if path == STANDARD_INPUT or not path.is_dir():
        file = text_file_of(path) if path.suffix.lower() == ".ann" else path
        yield file, file.resolve()
    elif (path / SHARDS_MANIFEST).is_file():
        yield from ((file, file.resolve()) for file in shard_files(path))
    else:
        yield from _readable_files(path, annotated)


def _readable_files(folder: Path, annotated: bool) -> Iterator[tuple[Path, Path]]:
    suffixes = (*_SUFFIXES, ".tsv") if annotated else _SUFFIXES
    others: Counter[str] = Counter()
    found = False
    for file, real in walk(folder):
        if annotated and file.suffix.lower() == ".ann":
            # An .ann stands for its text, so that one whose text is missing is named.
            file = text_file_of(file)
            real = file.resolve()
        if file.name.lower().endswith(_COMPANIONS):
            continue
        if (suffix := suffix_of(file)) in suffixes:
            found = True
            yield file, real
        else:
            others[suffix] += 1
    if not found:
        raise KbnerError(
            f"{folder} holds no .txt, .md, .xml, .pdf or .jsonl files. Give a folder of papers, or name them."
        )
    if others:
        kinds = ", ".join(f"{count} {suffix or 'with no suffix'}" for suffix, count in others.most_common())
        log.warning("%s: passed over files of other kinds (%s).", folder, kinds)
