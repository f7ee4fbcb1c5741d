"""Putting several corpora together for one training run."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from os import fspath
from pathlib import Path

from kbner.corpus.dataset import Corpus, Documents, load_corpus, without
from kbner.document import Document
from kbner.errors import KbnerError, UsageError
from kbner.keys import digest
from kbner.pipeline.recipe import Transfer
from kbner.pipeline.sources import PathArgument
from kbner.progress import log


@dataclass(frozen=True, slots=True)
class Part:
    """Training documents, and the labels that their corpus annotates."""

    name: str
    documents: Documents
    labels: frozenset[str]


@dataclass(frozen=True, slots=True)
class TrainingData:
    """`main` is what the model is for; `extra` corpora only help. No document is in two places."""

    main: tuple[Part, ...]
    extra: tuple[Part, ...] = ()
    dev: Documents = ()
    test: Documents = ()

    @property
    def main_documents(self) -> Documents:
        return tuple(document for part in self.main for document in part.documents)

    def fingerprint(self) -> str:
        """Hash what training learns from."""
        return digest(
            [
                [(sorted(part.labels), content_key(part.documents)) for part in parts]
                for parts in (self.main, self.extra)
            ]
        )


def content_key(documents: Iterable[Document]) -> str:
    return digest(
        [digest(d.title, d.mined_text, sorted((m.label, m.start, m.end) for m in d.mentions)) for d in documents]
    )


def combine(main: Sequence[Corpus], extra: Sequence[Corpus], dev: Documents, test: Documents) -> TrainingData:
    dev = without(dev, test)
    used = [*dev, *test]

    def part(corpus: Corpus) -> Part:
        documents = without(corpus.train, used)
        if repeats := len(corpus.train) - len(documents):
            log.info(
                "%s: %d documents are also in another corpus or split, and are used only there.", corpus.name, repeats
            )
        used.extend(documents)
        return Part(corpus.name, documents, corpus.labels)

    data = TrainingData(tuple(map(part, main)), tuple(map(part, extra)), dev, test)
    if not any(document.mentions for document in data.main_documents):
        raise KbnerError(f"{main[0].name} has no annotated documents left for training. Check --dev and the splits.")
    return data


def maps_by_path(label_maps: Mapping[str, PathArgument], corpora: Iterable[PathArgument | None]) -> dict[Path, str]:
    maps = {Path(source): fspath(label_map) for source, label_map in label_maps.items()}
    if unknown := maps.keys() - {Path(corpus) for corpus in corpora if corpus}:
        raise UsageError(
            f"A label map is given for {min(unknown)}, which is not one of the corpora. Write it the same way."
        )
    return maps


def read_training_data(
    sources: Sequence[PathArgument],
    *,
    dev: PathArgument | None,
    splits: PathArgument | None,
    label_maps: Mapping[str, PathArgument],
    transfer: Transfer,
) -> TrainingData:
    """Read corpora. Those after the first are extra if they have a label map, or if `transfer` needs extra ones."""
    paths = [Path(source) for source in sources]
    maps = maps_by_path(label_maps, [*paths, dev])
    if not paths:
        raise UsageError("No corpus is given. Name a brat folder or a JSONL file.")
    # Single brat files, as a shell pattern lists them, are one corpus: no one of them uses every label.
    loose = [path for path in paths if path.suffix.lower() in (".ann", ".txt") and path not in maps]
    groups = [
        loose if path in loose else [path] for path in dict.fromkeys(paths) if path not in loose[1:] or path == loose[0]
    ]

    first = load_corpus(*groups[0], splits=Path(splits) if splits else None, label_map=maps.get(groups[0][0]))
    main = [first]
    extra: list[Corpus] = []
    for group in groups[1:]:
        is_extra = transfer != "converted" or (group[0] in maps and groups[0][0] not in maps)
        (extra if is_extra else main).append(load_corpus(*group, label_map=maps.get(group[0])))
    if transfer != "converted" and not extra:
        raise UsageError(f"--transfer {transfer} needs a second corpus to learn from. Name it after the first.")

    dev_documents = tuple(document for corpus in main for document in corpus.dev)
    if dev:
        given = load_corpus(Path(dev), label_map=maps.get(Path(dev)))
        main = [replace(corpus, train=corpus.train + corpus.dev) for corpus in main]
        dev_documents = given.dev or given.documents
    return combine(main, extra, dev_documents, tuple(document for corpus in main for document in corpus.test))
