"""Requests with timeouts, retries and limits."""

import io
import json
import re
import tarfile
import threading
import time
import zlib
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

import requests
import urllib3

from kbner import __version__
from kbner.errors import KbnerError, first_line
from kbner.progress import log

T = TypeVar("T")

MIB = 2**20
# 404 is here because whole registries have answered it during an outage.
_WORTH_RETRYING = frozenset({404, 408, 425, 429, *range(500, 600)})
_CREDENTIALS = re.compile(r"(?<=://)[^/@\s]*@|(?<=/t/)[\w-]{20,}(?=/)")


@dataclass(frozen=True, slots=True)
class Limits:
    """How patient a harvest is, and how much it will read. Times are in seconds and sizes in bytes."""

    retries: int = 3
    first_pause: float = 1.0  # doubles with each retry
    longest_retry_after: float = 300.0
    timeout: float = 70.0  # of silence; Wikidata may think for a minute
    reply_time: float = 1800.0
    reply_size: int = 256 * MIB  # of what is held in memory, after decompression
    archive_size: int = 2048 * MIB  # of what is read in passing, after decompression
    pages: int = 2000
    connections: int = 8


class SourceError(KbnerError):
    """A source could not be read, and asking again at once would not help."""


class BadReply(SourceError):
    """A reply that is not what the service promises. The request is tried again."""


class TooLarge(SourceError):
    """A reply or an archive is past its limit."""

    def __init__(self, limit: int) -> None:
        super().__init__(f"it is larger than the limit of {limit / MIB:,.4g} MiB")


class Readable(Protocol):
    def read(self, size: int, /) -> bytes: ...


class Reply(io.RawIOBase):
    """A reply whose body is read as a file, within the limits."""

    def __init__(self, response: requests.Response, limits: Limits) -> None:
        self.status = response.status_code
        self.headers = response.headers
        self.limits = limits
        self._raw = response.raw
        self._bytes_read = 0
        self._deadline = time.monotonic() + limits.reply_time

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        # read1 returns what has arrived, so a server that drips cannot outlast the deadline.
        chunk = self._raw.read1(len(buffer), decode_content=True)
        self._bytes_read += len(chunk)
        if self._bytes_read > self.limits.archive_size:
            raise TooLarge(self.limits.archive_size)
        if time.monotonic() > self._deadline:
            raise SourceError(f"the reply took longer than the limit of {self.limits.reply_time:g} s")
        buffer[: len(chunk)] = chunk
        return len(chunk)

    def body(self) -> bytes:
        if (declared := self.headers.get("Content-Length", "")).isdecimal() and int(declared) > self.limits.reply_size:
            raise TooLarge(self.limits.reply_size)
        return read_at_most(self, self.limits.reply_size)

    def json(self) -> Any:
        return parse_json(self.body())


class Client:
    """Makes one source's requests, from any thread, and counts them."""

    user_agent = f"kbner/{__version__} (harvester of tool names)"

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.requests = 0
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._quiet_until = 0.0
        self._session = requests.Session()
        self._session.headers["User-Agent"] = self.user_agent
        for scheme in ("http://", "https://"):
            self._session.mount(scheme, requests.adapters.HTTPAdapter(pool_maxsize=limits.connections))

    def close(self) -> None:
        """End the connections, and the pauses of any thread that is waiting to retry."""
        self._closed.set()
        self._session.close()

    def get(
        self,
        url: str,
        read: Callable[[Reply], T],
        *,
        params: Mapping[str, str | int] | None = None,
        headers: Mapping[str, str] | None = None,
        accept: Collection[int] = (200,),
    ) -> T:
        """Return `read(reply)`. The reading is inside the retry, so a cut body or a wrong shape is asked for again."""
        attempt = 0
        while True:
            attempt += 1
            try:
                return self._attempt(url, read, params, headers, accept)
            except SourceError as error:
                page = f" (page {params['page']})" if params and "page" in params else ""
                cause = without_credentials(f"{url}{page}: {error}")
                if not isinstance(error, BadReply) or attempt > self.limits.retries:
                    error.args = (cause + (f" ({attempt} attempts)" if attempt > 1 else ""),)
                    raise
                log.info("%s; trying again", cause)
                self._closed.wait(min(self.limits.first_pause * 2 ** (attempt - 1), self.limits.longest_retry_after))

    def _attempt(
        self,
        url: str,
        read: Callable[[Reply], T],
        params: Mapping[str, str | int] | None,
        headers: Mapping[str, str] | None,
        accept: Collection[int],
    ) -> T:
        self._wait_for_turn()
        try:
            with self._session.get(url, params=params, headers=headers, stream=True, timeout=self.limits.timeout) as r:
                reply = Reply(r, self.limits)
                if reply.status not in accept:
                    raise self._refusal(r)
                if reply.status == 304:
                    reply.body()  # a connection is only used again once its reply has been read
                return read(reply)
        except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
            raise BadReply(self._describe(error)) from error
        except (tarfile.TarError, zlib.error, EOFError) as error:
            raise BadReply(f"the archive is cut short or damaged ({first_line(error)})") from error

    def _wait_for_turn(self) -> None:
        pause = self._quiet_until - time.monotonic()
        if pause > self.limits.longest_retry_after:
            raise SourceError("the server has asked for a pause (Retry-After) that is not over")
        if self._closed.wait(max(pause, 0)):
            raise SourceError("the harvest was stopped")
        with self._lock:
            self.requests += 1

    def _refusal(self, response: requests.Response) -> SourceError:
        cause = f"HTTP {response.status_code} {response.reason or ''}".strip()
        if response.status_code not in _WORTH_RETRYING:
            return SourceError(cause)
        try:
            pause = urllib3.Retry().parse_retry_after(response.headers.get("Retry-After", "0"))
        except urllib3.exceptions.InvalidHeader:
            pause = 0
        # Every thread waits: the server is speaking to the client, not to one connection.
        with self._lock:
            self._quiet_until = max(self._quiet_until, time.monotonic() + pause)
        if pause > self.limits.longest_retry_after:
            return SourceError(f"{cause}, and the server asks for a pause of at least {pause:,.0f} s")
        return BadReply(cause)

    def _describe(self, error: BaseException) -> str:
        while deeper := error.__cause__ or error.__context__:
            error = deeper
        if isinstance(error, TimeoutError):
            return f"timed out after {self.limits.timeout:g} s without an answer"
        return f"the connection failed or was cut ({first_line(error)})"


def read_at_most(stream: Readable, limit: int) -> bytes:
    """Return all of `stream`, refusing to hold more than `limit` bytes."""
    content = io.BytesIO()
    while chunk := stream.read(2**16):
        if content.write(chunk) and content.tell() > limit:
            raise TooLarge(limit)
    return content.getvalue()


def parse_json(content: bytes) -> Any:
    refuse_web_page(content)
    try:
        return json.loads(content)
    except (ValueError, RecursionError) as error:
        raise BadReply(f"the reply is not whole JSON ({first_line(error)})") from error


def refuse_web_page(content: bytes) -> None:
    if content[:200].lstrip().lower().startswith((b"<!doctype", b"<html")):
        raise BadReply("the reply is an HTML page, not data")


def without_credentials(text: str) -> str:
    """Hide the password or channel token in any address, since errors are logged and stored."""
    return _CREDENTIALS.sub(lambda found: "***@" if found[0].endswith("@") else "***", text)
