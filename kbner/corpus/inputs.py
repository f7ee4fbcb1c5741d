"""What a command is given to read: files, folders, standard input and PMC ids."""

import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from kbner.corpus import readers
from kbner.corpus.brat import annotation_file_of, read_brat, text_file_of
from kbner.corpus.ids import file_ids
from kbner.corpus.outline import SECTION_CHOICES, outlined
from kbner.corpus.plain_text import read_plain_text
from kbner.corpus.readers import Purpose, read_documents
from kbner.corpus.source import Source, suffix_of
from kbner.corpus.task import Status, Task
from kbner.corpus.writers import CONFIGURATION_SUFFIX
from kbner.document import Document
from kbner.errors import KbnerError, UsageError
from kbner.files import files_under, require_path
from kbner.progress import log

STANDARD_INPUT = Path("-")

_COLLECTION_SUFFIXES = (*readers.JSON_SUFFIXES, *readers.CONLL_SUFFIXES, *readers.PUBTATOR_SUFFIXES)
_SUFFIXES = (*readers.TEXT_SUFFIXES, *readers.MARKDOWN_SUFFIXES, ".pdf", *readers.XML_SUFFIXES, *_COLLECTION_SUFFIXES)
# A pipe has no suffix, and a record or a paper's markup must not be mined as prose.
_SIGNATURES = {b'{"': ".jsonl", b"<?xml": ".xml", b"<!DOCTYPE article": ".xml", b"%PDF-": ".pdf"}
_COMPANIONS = (".ann", ".conf", CONFIGURATION_SUFFIX)


class Inputs:
    """The documents behind some paths, read one at a time. One that cannot be read is named, counted and skipped.

    `sections="methods"` leaves only the title and the methods to be mined. Annotations are kept only if `annotated`.
    """

    def __init__(self, paths: Sequence[Path | str], sections: str | None = None, *, annotated: bool = False) -> None:
        _check(sections)
        self._sections = sections
        self._purpose = Purpose.EVERYTHING if annotated else Purpose.TEXT
        found = (file for path in paths for file in _files(Path(path), annotated))
        # A file reached twice, by itself and through its folder, is still one document.
        self._files = list({file.resolve(): file for file in found}.values())
        self.failures = 0
        self.all_reviewed = True  # whether every document read so far came with finished annotations

    @property
    def count(self) -> int | None:
        """The number of documents, as far as the names of the files tell."""
        return None if any(suffix_of(file) in _COLLECTION_SUFFIXES for file in self._files) else len(self._files)

    def __iter__(self) -> Iterator[Document]:
        seen: set[str] = set()
        for file, id in file_ids(self._files).items():
            result = None
            for result in self._read(file, id):
                if isinstance(result, KbnerError):
                    self.skip(result)
                elif (document := result.document).id in seen:
                    self.skip(KbnerError(f"{file} repeats the document id {document.id!r}. Give each its own id."))
                else:
                    seen.add(document.id)
                    self.all_reviewed &= result.status is Status.REVIEWED
                    yield document
            if result is None:
                self.skip(KbnerError(f"{file} holds no documents that can be used. Check the export that made it."))

    def skip(self, error: KbnerError) -> None:
        log.error("Skipped: %s", error)
        self.failures += 1

    def _read(self, file: Path, id: str) -> Iterator[Task | KbnerError]:
        is_brat = file.suffix.lower() == ".txt" and annotation_file_of(file).exists()
        try:
            if self._purpose is Purpose.TEXT or not is_brat:
                yield from read_documents(_source(file, id), self._purpose, self._sections)
                return
            document = replace(read_brat(annotation_file_of(file), Source.of_file(file, id).read_text()), id=id)
            yield Task(outlined(read_plain_text(document), self._sections, str(file)) if self._sections else document)
        except KbnerError as error:
            yield error
        except OSError as error:
            yield KbnerError(f"{error.filename} cannot be read ({error.strerror}). Check its permissions.")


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


def _files(path: Path, annotated: bool) -> list[Path]:
    if path == STANDARD_INPUT or _is_pmc_id(path):
        return [path]
    require_path(path)
    files = files_under(path) if path.is_dir() else [path]
    # An .ann stands for its text, so that one whose text is missing is named.
    files = [text_file_of(f) if f.suffix.lower() == ".ann" and (annotated or f == path) else f for f in files]
    if not path.is_dir():
        return files
    files = [file for file in files if not file.name.lower().endswith(_COMPANIONS)]
    suffixes = (*_SUFFIXES, ".tsv") if annotated else _SUFFIXES
    readable = [file for file in files if suffix_of(file) in suffixes]
    if not readable:
        raise KbnerError(
            f"{path} holds no .txt, .md, .xml, .pdf or .jsonl files. Give a folder of papers, or name them."
        )
    if others := Counter(suffix_of(file) for file in files if suffix_of(file) not in suffixes):
        kinds = ", ".join(f"{count} {suffix or 'with no suffix'}" for suffix, count in others.most_common())
        log.warning("%s: passed over files of other kinds (%s).", path, kinds)
    return readable
