"""A language model behind an OpenAI-compatible chat endpoint."""

import json
import os
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from urllib.parse import urlsplit

import requests

from kbner import __version__
from kbner.errors import KbnerError, UsageError, first_line
from kbner.fewshot.answers import Reply
from kbner.fewshot.prompt import Question
from kbner.fewshot.settings import FewShotSettings
from kbner.hosts import is_loopback

KEY_VARIABLE = "KBNER_LLM_KEY"
ENDPOINT_VARIABLE = "KBNER_LLM_ENDPOINT"

_CONNECTIONS = 4
_PAUSES = (1.0, 2.0, 4.0)
_LONGEST_PAUSE = 60.0
_TIMEOUT_SECONDS = (10, 300)
_MOST_REPLY_BYTES = 1_000_000
# Room for a model that reasons before it answers.
_MOST_TOKENS = 2048
_WORTH_RETRYING = frozenset({408, 409, 425, 429, *range(500, 600)})
# Servers that check no key are given a word such as "none", which must not be blanked out of their replies.
_SHORTEST_SECRET = 8


class _Passing(Exception):
    """A fault that may be gone on the next try."""

    def __init__(self, cause: str, pause: float = 0.0) -> None:
        super().__init__(cause)
        self.pause = pause


class Endpoint:
    """An address in a model's folder may be anyone's. So a key, or text for another machine, goes only to the address
    that the environment names too."""

    def __init__(self, settings: FewShotSettings) -> None:
        assert settings.endpoint is not None
        self.identity = settings.llm_identity
        self._llm, self._address = settings.llm, settings.endpoint.rstrip("/")
        is_named = os.environ.get(ENDPOINT_VARIABLE, "").strip().rstrip("/") == self._address
        self._is_local = is_loopback(urlsplit(self._address).hostname or "")
        if not (is_named or self._is_local):
            raise UsageError(
                f"This would send your text to {self._address}. To allow that, set {ENDPOINT_VARIABLE} to that address."
            )
        self._key = os.environ.get(KEY_VARIABLE, "").strip() if is_named else ""
        if not (self._key.isascii() and self._key.isprintable()):
            raise UsageError(f"${KEY_VARIABLE} has characters that no key has. Set it again.")

    def answer(self, questions: Sequence[Question]) -> Iterator[tuple[int, Reply]]:
        """After a failure nothing more is asked, but replies on their way are still handed on: they are paid for."""
        failures: list[KbnerError] = []

        def ask(number: int) -> tuple[int, Reply] | None:
            try:
                return None if failures else (number, self._ask(questions[number]))
            except KbnerError as error:
                failures.append(error)
                return None

        threads = ThreadPoolExecutor(_CONNECTIONS)
        try:
            futures = [threads.submit(ask, number) for number in range(len(questions))]
            yield from filter(None, (future.result() for future in as_completed(futures)))
        finally:
            threads.shutdown(wait=False, cancel_futures=True)
        if failures:
            raise failures[0]

    def _ask(self, question: Question) -> Reply:
        pauses = iter(_PAUSES)
        while True:
            try:
                return self._try(question)
            except _Passing as fault:
                if (pause := next(pauses, None)) is None:
                    raise KbnerError(
                        f"{self._address} gave no answer in {len(_PAUSES) + 1} tries ({fault}). "
                        "Check it, and run the command again: the replies so far are kept."
                    ) from None
                time.sleep(min(max(pause, fault.pause), _LONGEST_PAUSE))

    def _try(self, question: Question) -> Reply:
        response, body = self._post(
            {"model": self._llm, "messages": question.messages, "temperature": 0, "max_tokens": _MOST_TOKENS}
        )
        status = response.status_code
        if status in (401, 403):
            # The body is not quoted, since some services repeat part of the key in it.
            advice = "Check it" if self._key else f"Set it, and set {ENDPOINT_VARIABLE} to that address"
            raise UsageError(f"{self._address} wants a valid key (status {status}), from ${KEY_VARIABLE}. {advice}.")
        cause = f"status {status}: {''.join(filter(str.isprintable, ' '.join(body.split())[:200]))}"
        if status in _WORTH_RETRYING:
            wait = response.headers.get("Retry-After", "")
            raise _Passing(cause, float(wait) if wait.isdecimal() else 0.0)
        if status == 404 or 300 <= status < 400:
            raise UsageError(f"{self._address} does not serve {self._llm} ({cause}). Check the address and the name.")
        if status != 200:
            raise KbnerError(f"{self._address} refused the question ({cause}). If it is too long, give fewer shots.")
        try:
            choice = json.loads(body)["choices"][0]
            text, ending = choice["message"]["content"].encode(errors="replace").decode(), choice.get("finish_reason")
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise _Passing(f"no text in the reply, {cause}") from None
        if ending == "content_filter" or not text.rpartition("</think>")[2].strip():
            raise _Passing("the reply was empty or withheld")
        return Reply(text, cut_off=ending == "length")

    def _post(self, question: object) -> tuple[requests.Response, str]:
        data = bytearray()
        try:
            with requests.Session() as session:
                session.trust_env = not self._is_local  # no proxy can reach this machine's own ports
                response = session.post(
                    f"{self._address}/chat/completions",
                    json=question,
                    headers={"User-Agent": f"kbner/{__version__}"},
                    auth=self._authorise,
                    timeout=_TIMEOUT_SECONDS,
                    allow_redirects=False,
                    stream=True,
                )
                for chunk in response.iter_content(1 << 16):
                    data += chunk
                    if len(data) > _MOST_REPLY_BYTES:
                        raise _Passing(f"the reply is over the limit of {_MOST_REPLY_BYTES // 10**6} MB")
        except requests.RequestException as error:
            raise _Passing(self._without_key(first_line(error))[-160:]) from None
        return response, self._without_key(data.decode(errors="replace"))

    def _authorise(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        """It is given even with no key, or requests would send a login from ~/.netrc."""
        if self._key:
            request.headers["Authorization"] = f"Bearer {self._key}"
        return request

    def _without_key(self, text: str) -> str:
        return text.replace(self._key, "***") if len(self._key) >= _SHORTEST_SECRET else text
