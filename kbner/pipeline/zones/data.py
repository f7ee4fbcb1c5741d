"""Reading corpora of zoned sentences, and putting several together for one training run."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from kbner.corpus import readers
from kbner.corpus.dataset import Corpus, Documents, without
from kbner.corpus.ids import file_ids
from kbner.corpus.json_files import NotADocument
from kbner.corpus.label_map import apply_zone_map, count_zones, read_label_map, rezoned
from kbner.corpus.readers import Purpose, read_documents
from kbner.corpus.source import Source, suffix_of
from kbner.corpus.splits import Split, split_of_path
from kbner.document import Document
from kbner.errors import KbnerError, UsageError
from kbner.files import files_under, require_path
from kbner.pipeline.data import maps_by_path
from kbner.pipeline.sources import PathArgument, display_name
from kbner.progress import log, track
from kbner.zones.classifier import MAIN_TASK, with_sentences
from kbner.zones.heading_zones import zones_from_headings
from kbner.zones.training import ZoneDataset

MULMS_ZONES = (
    *("Abstract", "Background", "Background_PriorWork", "Caption", "Conclusion", "Exp_Characterization"),
    *("Exp_Preparation", "Experiment", "Explanation", "Heading", "Metadata", "Motivation", "Results"),
)
# Values that only MuLMS uses, by which it is known in any format.
_SIGNS_OF_MULMS = {"Background_PriorWork", "Exp_Characterization", "Exp_Preparation", "MEASUREMENT", "QUAL_MEASUREMENT"}
_ANNOTATED_SUFFIXES = (*readers.JSON_SUFFIXES, ".xmi")
_SUFFIXES = (*readers.JSON_SUFFIXES, *readers.XML_SUFFIXES, *readers.MARKDOWN_SUFFIXES, *readers.TEXT_SUFFIXES, ".pdf")


@dataclass(frozen=True, slots=True)
class ZoneCorpus(Corpus):
    from_headings: bool = False

    @property
    def zones(self) -> list[str]:
        """The zones that it uses. Of MuLMS's many values, only the published ones are zones."""
        used = count_zones(self.documents).keys()
        return sorted(used & set(MULMS_ZONES) if used & _SIGNS_OF_MULMS else used)

    def mapped(self, label_map: PathArgument | None) -> Self:
        if label_map is None:
            return self
        documents = iter(apply_zone_map(self.documents, read_label_map(Path(label_map)), self.name))
        train, dev, test = (tuple(next(documents) for _ in part) for part in (self.train, self.dev, self.test))
        return replace(self, train=train, dev=dev, test=test)


def read_zone_corpus(*sources: PathArgument) -> ZoneCorpus:
    """Read files and folders as one corpus. If nothing in it has zones, its papers' headings give them."""
    name = display_name(sources[0]) + (f" and {len(sources) - 1} more" if len(sources) > 1 else "")
    by_source = {source: list(_read(Path(source))) for source in sources}
    bare = [source for source, found in by_source.items() if not count_zones([document for document, _ in found])]
    if 0 < len(bare) < len(by_source):
        raise UsageError(
            f"{bare[0]} has no sentences with zones. To learn from its headings, give it as --task {bare[0]}, "
            f"or add --label-map {bare[0]}=sections."
        )
    parts: dict[Split, list[Document]] = {"train": [], "dev": [], "test": []}
    unzoned = []
    for document, split in (pair for found in by_source.values() for pair in found):
        zoned = zones_from_headings(document) if bare else with_sentences(document)
        if count_zones([zoned]):
            parts[split].append(zoned)
        else:
            unzoned.append(document.id)
    if not any(parts.values()):
        raise KbnerError(
            f'{sources[0]} has no sentences with zones, and no usual headings. Give UIMA XMI, JSONL with "sentences", '
            "or papers in JATS or TEI."
        )
    if unzoned:
        log.warning("%s: passed over %d documents with no zones, such as %s.", name, len(unzoned), unzoned[0])
    if bare:
        log.info("%s: the zones are taken from the papers' headings.", name)
    return ZoneCorpus(name, tuple(parts["train"]), tuple(parts["dev"]), tuple(parts["test"]), from_headings=bool(bare))


def _read(path: Path) -> Iterator[tuple[Document, Split]]:
    require_path(path)
    files = [file for file in files_under(path) if suffix_of(file) in _SUFFIXES] if path.is_dir() else [path]
    for file, id in track(file_ids(files).items(), f"Reading {path}"):
        place = file.relative_to(path)
        split = split_of_path([*place.parts[:-1], place.name.split(".")[0]]) or "train"
        for result in read_documents(Source.of_file(file, id), Purpose.EVERYTHING):
            if not isinstance(result, KbnerError):
                yield result.document, split
            elif file == path or suffix_of(file) in _ANNOTATED_SUFFIXES:
                raise result
            elif not isinstance(result, NotADocument):
                # One bad paper among many costs little, but annotations must never go missing.
                log.warning("Skipped: %s", result)


def read_datasets(
    sources: Sequence[PathArgument],
    *,
    tasks: Sequence[PathArgument],
    label_maps: Mapping[str, PathArgument],
    labels: Sequence[str] | None,
    dev: PathArgument | None,
) -> tuple[list[ZoneDataset], Documents]:
    """Return what to train on, and the dev documents.

    The corpora with no label map are read as one. Those with a map join its task, and each of `tasks` has its own.
    """
    paths, task_paths = (list(dict.fromkeys(map(Path, given))) for given in (sources, tasks))
    maps = maps_by_path(label_maps, [*paths, *task_paths, dev])
    if not paths:
        raise UsageError("No corpus is given. Name a folder of XMI files, or a JSONL file.")
    plain = [path for path in paths if path not in maps]
    corpora = [read_zone_corpus(*plain)] if plain else []
    corpora += [read_zone_corpus(path).mapped(maps[path]) for path in paths if path in maps]
    if unused := set(labels or ()) - count_zones([d for corpus in corpora for d in corpus.documents]).keys():
        raise UsageError(
            f"No sentence has the zone {min(unused)!r}. Choose --labels from {', '.join(corpora[0].zones)}."
        )

    dev_documents = corpora[0].dev
    if dev:
        given = read_zone_corpus(dev).mapped(maps.get(Path(dev)))
        corpora[0], dev_documents = (
            replace(corpora[0], train=corpora[0].train + corpora[0].dev),
            given.dev or given.documents,
        )
    apart = (*dev_documents, *corpora[0].test)
    datasets = [
        _dataset(corpus, labels, apart, MAIN_TASK, extra=bool(plain and number))
        for number, corpus in enumerate(corpora)
    ]
    for path in task_paths:
        task = Path(display_name(path)).stem
        while task in {dataset.task for dataset in datasets}:
            task += "-2"
        datasets.append(_dataset(read_zone_corpus(path).mapped(maps.get(path)), None, apart, task, extra=True))
    return datasets, dev_documents


def _dataset(
    corpus: ZoneCorpus, labels: Sequence[str] | None, apart: Documents, task: str, *, extra: bool
) -> ZoneDataset:
    documents = without(corpus.train, apart)
    if repeats := len(corpus.train) - len(documents):
        log.info("%s: %d documents are also dev or test documents, and are not trained on.", corpus.name, repeats)
    counts = count_zones(documents)
    zones = sorted(counts.keys() & set(labels or corpus.zones))
    if not zones:
        raise KbnerError(f"{corpus.name} has no zoned sentences left for training. Check --dev, --labels and the maps.")
    if with_comma := [zone for zone in zones if "," in zone]:
        raise KbnerError(
            f"{corpus.name} has the zone {with_comma[0]!r}, but commas part zones. Rename it by --label-map."
        )
    if ignored := [f"{count} {zone}" for zone, count in counts.most_common() if zone not in zones]:
        log.info("%s: ignoring %s. --labels chooses the zones.", corpus.name, ", ".join(ignored))
    kept = [rezoned(document, {zone: zone for zone in zones}) for document in documents]
    return ZoneDataset(corpus.name, [d for d in kept if count_zones([d])], zones, task, extra, corpus.from_headings)
