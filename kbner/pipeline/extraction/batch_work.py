"""A worker's part in an extraction: reading a batch and running the job's step on it."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Self

from kbner.corpus.batches import Piece
from kbner.corpus.jsonl import from_record, to_line
from kbner.document import Document
from kbner.errors import KbnerError, UsageError, first_line
from kbner.pipeline.extraction.job import Job, build_step, job_key, load_zoner

# So many failures with no success between them are the model's fault or the machine's, and not the documents'.
_MOST_FAILURES_IN_A_ROW = 10


@dataclass(frozen=True, slots=True)
class Found:
    """A document's result as its line of JSON, which is how it travels and is stored. `file` is where it is from."""

    file: Path
    id: str
    line: str
    mentions: int
    linked: int
    # Mentions that --keep-zones dropped. They are not stored, so a result that is reused has none.
    outside_zones: int = 0

    @classmethod
    def of(cls, file: Path, document: Document) -> Self:
        linked = sum(bool(mention.links) for mention in document.mentions)
        return cls(file, document.id, to_line(document), len(document.mentions), linked)

    @classmethod
    def of_line(cls, file: Path, line: str) -> Self:
        record = json.loads(line)
        mentions = record["mentions"]
        return cls(file, record["id"], line, len(mentions), sum(bool(mention["links"]) for mention in mentions))

    def document(self) -> Document:
        return from_record(json.loads(self.line), self.id)


@dataclass(frozen=True, slots=True)
class Description:
    """What the process that hands out the work must know of a model that it never loads."""

    labels: list[str]
    relation_types: list[str]
    key: str
    devices: list[str]


class Extractor:
    def __init__(self, job: Job) -> None:
        self.job = job
        self._zoner = load_zoner(job)
        self.model, self._step = build_step(job)
        self._failures_in_a_row = 0

    def run(self, pieces: Sequence[Piece], earlier: Mapping[str, Found]) -> list[Found | KbnerError]:
        read = [(piece, item) for piece in pieces for item in self._read(piece)]
        # Of two documents with one id, the earlier result is the first one's.
        unclaimed = dict(earlier)
        settled = [item if isinstance(item, KbnerError) else unclaimed.pop(item.id, item) for _, item in read]
        pairs = zip(read, settled, strict=True)
        fresh = self._extract([(piece, item) for (piece, _), item in pairs if isinstance(item, Document)])
        return [next(fresh) if isinstance(item, Document) else item for item in settled]

    def _read(self, piece: Piece) -> Iterator[Document | KbnerError]:
        try:
            yield from piece.read(self.job.sections, annotated=self.job.keep_mentions)
        except Exception as error:
            yield KbnerError(f"{piece} cannot be read ({_gist(error)}). Check the file.")

    def _extract(self, documents: Sequence[tuple[Piece, Document]]) -> Iterator[Found | KbnerError]:
        """Run the documents together. After a fault, which any of the rest may have caused, run those one by one."""
        done = 0
        with suppress(Exception):
            for result in self._step(document for _, document in documents):
                yield self._finished(documents[done][0], result)
                done += 1
        for piece, document in documents[done:]:
            try:
                [result] = self._step([document])
                yield self._finished(piece, result)
            except UsageError:
                raise
            except Exception as error:
                yield self._failed(piece, error)

    def _finished(self, piece: Piece, result: Document) -> Found:
        kept = self._zoner.apply(result) if self._zoner else result
        self._failures_in_a_row = 0
        return replace(Found.of(piece.file, kept), outside_zones=len(result.mentions) - len(kept.mentions))

    def _failed(self, piece: Piece, error: Exception) -> KbnerError:
        cause = str(error) if isinstance(error, KbnerError) else f"The model failed ({_gist(error)}). Check the text."
        self._failures_in_a_row += 1
        if self._failures_in_a_row >= _MOST_FAILURES_IN_A_ROW:
            raise KbnerError(f"Stopped after {self._failures_in_a_row} failures in a row. The last, {piece}: {cause}")
        return KbnerError(f"{piece}: {cause}")


@lru_cache(1)
def extractor_for(job: Job, run: str) -> Extractor:
    """`run` is new for each command, since a worker may outlive one, and the model on disk may change in between."""
    return Extractor(job)


def describe(job: Job, run: str, with_key: bool) -> Description:
    """The key costs a pass over the model's files, so it is made only if it will be used."""
    model = extractor_for(job, run).model
    devices = [str(encoder.device) for encoder in model.encoders]
    return Description(model.labels, model.relation_types, job_key(job, model) if with_key else "", devices)


def work(job: Job, run: str, pieces: Sequence[Piece], earlier: Mapping[str, Found]) -> list[Found | KbnerError]:
    """Return each document's result, or why it has none. Those with an `earlier` result are not done again."""
    return extractor_for(job, run).run(pieces, earlier)


def _gist(error: Exception) -> str:
    return f"{type(error).__name__}: {first_line(error)[:200]}"
