"""A model that asks a language model: making its folder, and loading it."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field, replace
from os import fspath
from pathlib import Path

from kbner.corpus.dataset import load_corpus
from kbner.corpus.jsonl import from_record, to_record
from kbner.defaults import DEFAULT_THRESHOLD
from kbner.document import Document, as_document
from kbner.errors import KbnerError, UsageError
from kbner.fewshot.answers import describe_dropped
from kbner.fewshot.definitions import check_definitions, read_definitions
from kbner.fewshot.examples import annotated_passages
from kbner.fewshot.finder import Finder, open_language_model
from kbner.fewshot.settings import DEFAULT_SHOTS, FewShotSettings
from kbner.files import new_folder, require_empty_folder
from kbner.kb.link_kinds import learn_link_kinds
from kbner.kb.snapshot import Snapshot
from kbner.ner.habits import Habits
from kbner.pipeline.folders import MODEL_FOLDER, Record
from kbner.pipeline.manifest import SNAPSHOT_FILE
from kbner.pipeline.model import Model
from kbner.pipeline.sources import KnowledgeSource, PathArgument, display_name, snapshot_of
from kbner.progress import log


@dataclass(frozen=True, slots=True, kw_only=True)
class FewShotModel(Model):
    """It finds mentions and links them. It has no taggers, and finds no relations."""

    finder: Finder = field(repr=False)

    @property
    def labels(self) -> list[str]:
        return self.finder.labels

    def extract_many(
        self, texts: Iterable[str | Document], *, threshold: float = DEFAULT_THRESHOLD
    ) -> Iterator[Document]:
        """Every mention scores 1, so `threshold` changes nothing."""
        for document in map(as_document, texts):
            counts: Counter[str] = Counter()
            mentions = self.finder.find(document, self.snapshot, counts)
            if dropped := describe_dropped(counts):
                log.warning("%s: %s.", document.id, dropped)
            yield self.link(replace(document, mentions=mentions, relations=()))


def few_shot(
    corpus: PathArgument,
    out: PathArgument,
    *,
    llm: PathArgument,
    endpoint: str | None = None,
    shots: int = DEFAULT_SHOTS,
    definitions: PathArgument | None = None,
    hints: bool = False,
    db: KnowledgeSource | None = None,
    splits: PathArgument | None = None,
    device: str = "auto",
    precision: str = "auto",
) -> FewShotModel:
    """Save a model that shows `llm` the corpus's sentences as examples, and return it. A test split is left out."""
    require_empty_folder(Path(out))
    is_folder = endpoint is None and fspath(llm) and Path(llm).is_dir()
    meanings = read_definitions(fspath(definitions)) if definitions else {}
    settings = FewShotSettings(fspath(Path(llm).resolve() if is_folder else llm), endpoint, shots, meanings, hints)
    if hints and db is None:
        raise UsageError("Hints come from a knowledge base. Run `kbner harvest`, give --db, or drop --hints.")
    loaded = load_corpus(fspath(corpus), splits=Path(splits) if splits else None)
    documents = loaded.train + loaded.dev
    examples = annotated_passages(documents)
    if not (labels := {mention.label for example in examples for mention in example.mentions}):
        raise KbnerError(f"{corpus} has no annotated sentences outside its test split. Give an annotated corpus.")
    check_definitions(meanings, labels)
    finder = Finder(settings, examples, open_language_model(settings, device, precision))
    snapshot = None if db is None else snapshot_of(db)
    link_kinds = learn_link_kinds(documents, snapshot) if snapshot else {}
    card = {"corpus": display_name(corpus), "examples": len(examples)}
    with new_folder(Path(out)) as folder:
        if snapshot:
            snapshot.save(folder / SNAPSHOT_FILE)
        manifest = {
            "few_shot": asdict(settings),
            "has_snapshot": snapshot is not None,
            "link_kinds": link_kinds,
            "card": card,
            "examples": [to_record(example) for example in examples],
        }
        MODEL_FOLDER.write_manifest(folder, manifest)
    return FewShotModel((), snapshot, Habits(), card, link_kinds, finder=finder)


def read_few_shot(manifest: Record, folder: Path, device: str, precision: str) -> FewShotModel:
    settings = FewShotSettings(**manifest["few_shot"])
    examples = [from_record(record, "example") for record in manifest["examples"]]
    finder = Finder(settings, examples, open_language_model(settings, device, precision))
    snapshot = Snapshot.load(folder / SNAPSHOT_FILE) if manifest["has_snapshot"] else None
    return FewShotModel((), snapshot, Habits(), manifest["card"], manifest["link_kinds"], finder=finder)
