"""What an extraction is asked to do, and the step that does it."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from kbner import __version__
from kbner.defaults import DEFAULT_THRESHOLD
from kbner.document import Document
from kbner.errors import UsageError
from kbner.files import files_under
from kbner.keys import digest

if TYPE_CHECKING:
    from kbner.pipeline.model import Model
    from kbner.pipeline.zones.mentions import MentionZoner

# Gives one result for each document, in order.
Step = Callable[[Iterable[Document]], Iterator[Document]]


@dataclass(frozen=True, slots=True)
class Job:
    """Plain values only, since a job travels to other processes and machines."""

    model: str
    db: str | None = None
    link: tuple[tuple[str, tuple[str, ...]], ...] = ()
    sections: str | None = None
    threshold: float = DEFAULT_THRESHOLD
    keep_mentions: bool = False
    zones: str | None = None
    keep_zones: tuple[str, ...] = ()
    device: str = "auto"
    precision: str = "auto"

    def __post_init__(self) -> None:
        if self.keep_zones and self.zones is None:
            raise UsageError("--keep-zones needs a zone model. Add --zones MODEL.")

    @classmethod
    def of(cls, model: Path, db: Path | None, link: Mapping[str, Sequence[str]], **settings: Any) -> Self:
        """Take a command's options."""
        links = tuple((label, tuple(kinds)) for label, kinds in link.items())
        return cls(str(model), str(db) if db else None, links, **settings)


def build_step(job: Job) -> tuple["Model", Step]:
    """Load what the job needs. Each process calls this once."""
    from kbner.pipeline.model_folder import load

    model = load(job.model, db=job.db, link=dict(job.link), device=job.device, precision=job.precision)
    if job.keep_mentions:
        return model, lambda documents: (model.link(model.relate(document)) for document in documents)
    return model, partial(model.extract_many, threshold=job.threshold)


def load_zoner(job: Job) -> "MentionZoner | None":
    if job.zones is None:
        return None
    from kbner.pipeline.zones.mentions import MentionZoner

    return MentionZoner.load(job.zones, job.keep_zones, device=job.device, precision=job.precision)


def job_key(job: Job, model: "Model") -> str:
    """Return a key for all that decides a result, the hardware aside. Files count by content and never by path."""
    by_content = {
        "model": _folder_key(Path(job.model)),
        "db": model.snapshot and model.snapshot.fingerprint,
        "zones": None if job.zones is None else _folder_key(Path(job.zones)),
    }
    return digest(__version__, asdict(job) | by_content | {"device": None}, model.link_kinds)


def _folder_key(folder: Path) -> list[str]:
    hashes = []
    for path in files_under(folder):
        # The card is for people, and editing it changes no result.
        if path.suffix != ".md":
            with path.open("rb") as file:
                hashes.append(hashlib.file_digest(file, "sha256").hexdigest())
    return hashes
