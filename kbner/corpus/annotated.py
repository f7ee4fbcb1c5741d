"""Finding and reading the annotated documents under a path."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from kbner.corpus.brat import read_brat, text_file_of
from kbner.corpus.ids import file_ids
from kbner.corpus.jsonl import read_jsonl
from kbner.corpus.softcite import read_softcite
from kbner.document import Document
from kbner.errors import KbnerError
from kbner.files import files_under, require_path
from kbner.progress import log, track

# A folder is read in the first of these formats that it holds: brat archives carry other JSON and XML beside them.
_SUFFIXES = (".ann", ".jsonl", ".xml")


def read_annotated(path: Path, *, texts: Mapping[str, str] | None = None) -> list[tuple[Document, Path]]:
    """Return each document with its file. `texts`, by id, stand in for the missing `.txt` of an `.ann`."""
    require_path(path)
    files = _files_in(path) if path.is_dir() else [_annotation_file(path)]
    ids = file_ids(files)
    return [(document, file) for file in track(files, f"Reading {path}") for document in _read(file, ids[file], texts)]


def _annotation_file(path: Path) -> Path:
    if path.suffix.lower() in _SUFFIXES:
        return path
    if path.suffix.lower() == ".txt" and path.with_suffix(".ann").exists():
        return path.with_suffix(".ann")
    raise KbnerError(f"{path} is not an annotated corpus. Give a brat folder, a .jsonl file or SoftCite .xml.")


def _files_in(folder: Path) -> list[Path]:
    files = files_under(folder)
    groups = ([file for file in files if file.suffix.lower() == suffix] for suffix in _SUFFIXES)
    chosen = next(filter(None, groups), None)
    if chosen is None:
        raise KbnerError(f"{folder} holds no .ann, .jsonl or .xml files. Give a folder of annotated documents.")
    used = {*chosen, *map(text_file_of, chosen)}
    if unused := [file for file in files if file not in used and file.suffix.lower() in (".txt", *_SUFFIXES)]:
        log.warning(
            "%s: read the %s files and passed over %d more, such as %s.",
            folder,
            chosen[0].suffix,
            len(unused),
            unused[0].relative_to(folder),
        )
    return chosen


def _read(file: Path, id: str, texts: Mapping[str, str] | None) -> Iterator[Document]:
    match file.suffix.lower():
        case ".ann":
            stand_in = texts.get(id) if texts and not text_file_of(file).exists() else None
            yield replace(read_brat(file, stand_in), id=id)
        case ".xml":
            yield from read_softcite(file)
        case _:
            for result in read_jsonl(file):
                if isinstance(result, KbnerError):
                    raise result
                yield result
