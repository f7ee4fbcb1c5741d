"""Asking a language model only what it has not answered before."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Protocol

from kbner.fewshot.answers import Reply
from kbner.fewshot.prompt import Question
from kbner.files import cache_folder, write_json
from kbner.keys import digest
from kbner.progress import track

FORMAT_VERSION = 1


class LanguageModel(Protocol):
    @property
    def identity(self) -> object:
        """All that decides its replies."""

    def answer(self, questions: Sequence[Question]) -> Iterator[tuple[int, Reply]]:
        """Yield each reply with its question's number, as it comes. One that cannot be had raises KbnerError."""


class Replies:
    """The cache is a file for each reply, so that processes on many machines can share it without locks."""

    def __init__(self, llm: LanguageModel) -> None:
        self._llm = llm
        self._folder = cache_folder("replies")

    def to(self, questions: Sequence[Question]) -> list[Reply]:
        keys = [digest(FORMAT_VERSION, self._llm.identity, asdict(question)) for question in questions]
        replies = {key: reply for key in set(keys) if (reply := self._cached(key))}
        missing = {key: question for key, question in zip(keys, questions, strict=True) if key not in replies}
        missing_keys = list(missing)
        for number, reply in track(self._llm.answer(list(missing.values())), "Asking", len(missing)):
            write_json(self._file(missing_keys[number]), asdict(reply))
            replies[missing_keys[number]] = reply
        return [replies[key] for key in keys]

    def _cached(self, key: str) -> Reply | None:
        with suppress(FileNotFoundError, ValueError, TypeError):
            return Reply(**json.loads(self._file(key).read_bytes()))
        return None

    def _file(self, key: str) -> Path:
        return self._folder / key[:2] / f"{key}.json"
