"""A corpus ready for training: each document once, in its split."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from kbner.corpus.annotated import read_annotated
from kbner.corpus.label_map import apply_label_map, read_label_map
from kbner.corpus.published import PUBLISHED, fetch
from kbner.corpus.splits import Split, read_splits, split_of_path
from kbner.document import Document
from kbner.errors import KbnerError
from kbner.progress import log

Documents = tuple[Document, ...]
_OPENING = 80  # characters by which a paragraph is known


@dataclass(frozen=True, slots=True)
class Corpus:
    """`dev_sets` holds the ids in each of the corpus's dev folders: an archive may ship several alternative splits."""

    name: str
    train: Documents
    dev: Documents = ()
    test: Documents = ()
    dev_sets: tuple[frozenset[str], ...] = ()

    @property
    def documents(self) -> Documents:
        return self.train + self.dev + self.test

    @property
    def labels(self) -> frozenset[str]:
        return frozenset(mention.label for document in self.documents for mention in document.mentions)


@dataclass(frozen=True, slots=True)
class _Copy:
    """One appearance of a document. `name` is its id before any folder names were added to tell it from others."""

    document: Document
    name: str
    split: Split | None
    folder: Path


def without(documents: Iterable[Document], others: Iterable[Document]) -> Documents:
    """Return the documents that are not a copy of any of `others`."""
    excluded = {mark for other in others for mark in _marks(other)}
    return tuple(document for document in documents if excluded.isdisjoint(_marks(document)))


def _marks(document: Document) -> list[tuple[str, ...]]:
    """Return what shows two documents to be one: their whole text, whatever its line ends, or else a paragraph under
    one id and title, since releases of SoftCite select different paragraphs of an article."""
    lines = [" ".join(line.split()) for line in document.text.removeprefix("\ufeff").splitlines() if line.strip()]
    paragraphs = [
        (document.id, document.title, line[:_OPENING]) for line in lines if line != document.title and document.title
    ]
    return [(" ".join(lines),), *paragraphs]


def _grouped(copies: Iterable[_Copy]) -> list[list[_Copy]]:
    groups: list[list[_Copy]] = []
    group_of: dict[tuple[str, ...], list[_Copy]] = {}
    for copy in copies:
        marks = _marks(copy.document)
        group = next((group_of[mark] for mark in marks if mark in group_of), [])
        if not group:
            groups.append(group)
        group.append(copy)
        group_of |= dict.fromkeys(marks, group)
    return groups


def load_corpus(*sources: str | Path, splits: str | Path | None = None, label_map: str | Path | None = None) -> Corpus:
    """Read paths, or the name of a published corpus, as one corpus."""
    name = str(sources[0]) if len(sources) == 1 else f"{sources[0]} and {len(sources) - 1} more"
    mapping = read_label_map(label_map) if label_map else None
    copies = [copy for source in sources for copy in _read(source)]
    if mapping:
        mapped = apply_label_map([copy.document for copy in copies], mapping, name)
        copies = [replace(copy, document=document) for copy, document in zip(copies, mapped, strict=True)]

    if blank := [copy.document.id for copy in copies if _is_blank(copy)]:
        log.warning("%s: passed over %d documents with no text, such as %s.", name, len(blank), blank[0])
    if not any(copy.document.mentions for copy in copies):
        raise KbnerError(f"{name} has no annotated mentions. Give a corpus in which something is labelled.")
    groups = _with_unique_ids(_grouped(copy for copy in copies if not _is_blank(copy)))
    _report_repeats(name, groups)

    listed = _listed_splits(Path(splits), groups) if splits else {}
    parts: dict[Split, list[Document]] = {"train": [], "dev": [], "test": []}
    dev_sets = defaultdict(set)
    for id, group in groups.items():
        named = [copy.split for copy in group if copy.split]
        # A test document must never be trained on, whichever other folder also holds it.
        split = listed.get(id) or ("test" if "test" in named else next(iter(named), "train"))
        parts[split].append(replace(_best_annotated(group), id=id))
        for copy in group:
            if copy.split == "dev" and split != "test" and not listed:
                dev_sets[copy.folder].add(id)
    alternatives = tuple(frozenset(ids) for _, ids in sorted(dev_sets.items()))
    return Corpus(name, tuple(parts["train"]), tuple(parts["dev"]), tuple(parts["test"]), alternatives)


def _is_blank(copy: _Copy) -> bool:
    return not copy.document.text.removeprefix("\ufeff").strip()


def _read(source: str | Path) -> list[_Copy]:
    root = fetch(str(source)) if str(source) in PUBLISHED and not Path(source).exists() else Path(source)
    copies = []
    for document, file in read_annotated(root):
        parts = list(file.relative_to(root).parts[:-1]) if root.is_dir() else []
        if root.is_dir() and file.suffix.lower() != ".ann":
            parts.append(file.name.split(".")[0])  # train.jsonl is a split, but test.ann is a document called "test"
        depth = max((index for index, part in enumerate(parts) if split_of_path([part])), default=0)
        name = file.stem if file.suffix.lower() == ".ann" else document.id
        copies.append(_Copy(document, name, split_of_path(parts), Path(*parts[:depth])))
    return copies


def _with_unique_ids(groups: list[list[_Copy]]) -> dict[str, list[_Copy]]:
    namesakes = Counter(group[0].name for group in groups)
    named: dict[str, list[_Copy]] = {}
    for group in groups:
        id = wanted = group[0].name if namesakes[group[0].name] == 1 else group[0].document.id
        number = len(named)
        while id in named:
            id = f"{wanted}-{(number := number + 1)}"
        named[id] = group
    return named


def _best_annotated(group: Sequence[_Copy]) -> Document:
    return max((copy.document for copy in group), key=lambda document: len(document.mentions))


def _report_repeats(name: str, groups: dict[str, list[_Copy]]) -> None:
    if repeats := sum(len(group) - 1 for group in groups.values()):
        log.info("%s: %d documents repeat another, and are counted once.", name, repeats)
    disagreeing = [
        id
        for id, group in groups.items()
        if len({tuple(sorted((m.label, m.text) for m in copy.document.mentions)) for copy in group}) > 1
    ]
    if disagreeing:
        log.warning(
            "%s: the copies of %d documents, such as %s, are annotated differently. The fullest copy of each is used.",
            name,
            len(disagreeing),
            disagreeing[0],
        )


def _listed_splits(path: Path, groups: dict[str, list[_Copy]]) -> dict[str, Split]:
    names = {name: id for id, group in groups.items() for copy in group for name in (copy.name, copy.document.id)}
    names |= {id: id for id in groups}
    listed: dict[str, Split] = {}
    for name, split in read_splits(path, names).items():
        if listed.setdefault(names[name], split) != split:
            raise KbnerError(
                f"{path} puts {name} and {names[name]}, which have the same text, in two splits. Keep one."
            )
    if unlisted := groups.keys() - listed.keys():
        log.warning(
            "%s does not list %d documents, such as %s. They keep their folder's split, or train.",
            path,
            len(unlisted),
            min(unlisted),
        )
    return listed
