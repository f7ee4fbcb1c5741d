"""Unannotated input: files, folders and standard input."""

import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from kbner.corpus.ids import file_ids
from kbner.corpus.jsonl import read_jsonl
from kbner.corpus.markup import read_xml
from kbner.document import Document
from kbner.errors import KbnerError
from kbner.files import MAX_TEXT_BYTES, decode_text, files_under, read_text, require_path
from kbner.progress import log

STANDARD_INPUT = Path("-")

_XML_SUFFIXES = (".xml", ".nxml")
_SUFFIXES = (".txt", ".text", ".md", ".jsonl", *_XML_SUFFIXES)
_BRAT_SUFFIXES = (".ann", ".conf")


class Inputs:
    """The documents behind some paths, read one at a time. One that cannot be read is named, counted and skipped."""

    def __init__(self, paths: Sequence[Path | str]) -> None:
        found = (file for path in paths for file in _files(Path(path)))
        # A file reached twice, by itself and through its folder, is still one document.
        self._files = list({file.resolve(): file for file in found}.values())
        self.failures = 0

    @property
    def count(self) -> int | None:
        """The number of documents, where it is known without reading them."""
        return None if any(file.suffix.lower() == ".jsonl" for file in self._files) else len(self._files)

    def __iter__(self) -> Iterator[Document]:
        seen: set[str] = set()
        for file, id in file_ids(self._files).items():
            for result in _read(file, id):
                if isinstance(result, KbnerError):
                    self.skip(result)
                elif result.id in seen:
                    self.skip(KbnerError(f"{file} repeats the document id {result.id!r}. Give each its own id."))
                else:
                    seen.add(result.id)
                    yield result

    def skip(self, error: KbnerError) -> None:
        log.error("Skipped: %s", error)
        self.failures += 1


def _files(path: Path) -> list[Path]:
    if path == STANDARD_INPUT:
        return [path]
    require_path(path)
    if not path.is_dir():
        return [path]
    files = files_under(path)
    readable = [file for file in files if file.suffix.lower() in _SUFFIXES]
    if not readable:
        raise KbnerError(f"{path} holds no {', '.join(_SUFFIXES)} files. Give a folder of texts, or name the files.")
    others = Counter(file.suffix.lower() for file in files if file.suffix.lower() not in _SUFFIXES + _BRAT_SUFFIXES)
    if others:
        kinds = ", ".join(f"{count} {suffix or 'with no suffix'}" for suffix, count in others.most_common())
        log.warning("%s: passed over files of other kinds (%s).", path, kinds)
    return readable


def _read(file: Path, id: str) -> Iterator[Document | KbnerError]:
    try:
        if file == STANDARD_INPUT:
            yield Document("stdin", decode_text(sys.stdin.buffer.read(MAX_TEXT_BYTES + 1), "Standard input"))
        elif file.suffix.lower() == ".jsonl":
            yield from read_jsonl(file, annotated=False)
        elif file.suffix.lower() in _XML_SUFFIXES:
            yield replace(read_xml(file), id=id)
        elif file.suffix.lower() == ".pdf":
            yield KbnerError(f"{file} is a PDF, which kbner does not read. Convert it to text first.")
        else:
            yield Document(id, read_text(file))
    except KbnerError as error:
        yield error
    except OSError as error:
        yield KbnerError(f"{file} cannot be read ({error.strerror}). Check the file and its permissions.")
