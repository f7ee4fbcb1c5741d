"""Turning what a user names into a knowledge base or an encoder."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias, Union

from kbner.errors import UsageError
from kbner.kb.snapshot import Snapshot

if TYPE_CHECKING:
    from kbner.kb.store import KnowledgeBase

PathArgument = str | PathLike[str]
KnowledgeSource: TypeAlias = Union["KnowledgeBase", PathArgument]

MANIFEST = "kbner.json"
ENCODER_FOLDER = "encoder"
WORK_FOLDER = ".training"


def one_or_several(paths: PathArgument | Sequence[PathArgument]) -> Sequence[PathArgument]:
    return [paths] if isinstance(paths, str | PathLike) else paths


@contextmanager
def opened(db: KnowledgeSource) -> Iterator["KnowledgeBase"]:
    """Yield a knowledge base, closing it afterwards only if it was opened here."""
    # A model that reads its own snapshot should not wait for the store and the harvesters to be imported.
    from kbner.kb.store import KnowledgeBase

    if isinstance(db, KnowledgeBase):
        yield db
    else:
        with KnowledgeBase(db) as knowledge_base:
            yield knowledge_base


def snapshot_of(db: KnowledgeSource) -> Snapshot:
    with opened(db) as knowledge_base:
        return Snapshot.of(knowledge_base)


def encoder_location(encoder: PathArgument) -> str:
    """Let a trained model's folder stand for its encoder."""
    if Path(encoder, MANIFEST).is_file() and any(Path(encoder).glob("*.onnx")):
        raise UsageError(f"{encoder} was exported, and cannot be trained. Give the model that it was made from.")
    return str(Path(encoder, ENCODER_FOLDER)) if Path(encoder, MANIFEST).is_file() else fspath(encoder)


def display_name(location: PathArgument) -> str:
    """Name a file or folder without the rest of its path, which has no place in a model that may be shared."""
    return Path(location).resolve().name if Path(location).exists() else fspath(location)
