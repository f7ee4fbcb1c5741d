"""What a source is given, and what it gives back."""

import hashlib
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, MutableMapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

from kbner.kb.entry import Entry
from kbner.kb.http import Client, Reply, SourceError

T = TypeVar("T")

_CONDITIONS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}


@dataclass(frozen=True, slots=True)
class Listing:
    """A source's entries. Only a `complete` listing retires what it leaves out.

    An entry with no id or no name stands for a record that could not be read; it is counted and reported.
    """

    entries: Iterable[Entry]
    complete: bool = True


UNCHANGED = Listing((), complete=False)


@dataclass(frozen=True, slots=True)
class Visit:
    """One harvest of one source.

    `state` is saved together with the entries, so it never runs ahead of them; it starts empty on a full harvest.
    `downloads` is saved as it is filled and survives a kill, for things that never change. Both hold JSON values.
    """

    client: Client
    urls: Mapping[str, str]
    settings: Mapping[str, str]
    known_ids: Collection[str]
    state: MutableMapping[str, Any]
    downloads: MutableMapping[str, Any]

    def get_if_changed(self, url: str, read: Callable[[Reply], T], *, optional: bool = False) -> T | None:
        """Return `read(reply)`, or None if the file is as it was when this source was last saved.

        An `optional` file that is not there raises FileNotFoundError at once instead of being asked for again.
        """
        key = f"validators {_digest(url)}"
        conditions = self.state.get(key, {})

        def read_changed(reply: Reply) -> T | None:
            if reply.status == 304:
                return None
            if reply.status != 200:
                raise FileNotFoundError(reply.status)
            result = read(reply)
            self.state[key] = {ask: reply.headers[told] for told, ask in _CONDITIONS.items() if told in reply.headers}
            return result

        accept = [200, *([304] if conditions else []), *([403, 404] if optional else [])]
        return self.client.get(url, read_changed, headers=conditions, accept=accept)

    def get_remembered(self, url: str, read: Callable[[Reply], T], *, optional: bool = False) -> T:
        """Return `read(reply)`, a JSON value, without downloading a file again that has not changed."""
        key = f"content {_digest(url)}"
        if (fresh := self.get_if_changed(url, read, optional=optional)) is not None:
            self.state[key] = fresh
        remembered: T = self.state[key]
        return remembered

    def page_numbers(self) -> Iterator[int]:
        """Count from 1, and fail at the limit if the caller never stops."""
        yield from range(1, self.client.limits.pages + 1)
        raise SourceError(f"the listing goes on past the limit of {self.client.limits.pages:,} pages")


@dataclass(frozen=True, slots=True)
class Source:
    """A registry. `urls` and `settings` hold the defaults that --url and --set override.

    `fetch_binaries` is for binary names that cost requests of their own. It is given the live ids and yields
    (id, names); an id that it leaves out, or does not reach before failing, keeps the binaries it had.
    """

    name: str
    urls: Mapping[str, str]
    fetch_entries: Callable[[Visit], Listing]
    fetch_binaries: Callable[[Visit, Collection[str]], Iterable[tuple[str, Collection[str]]]] | None = None
    settings: Mapping[str, str] = field(default_factory=dict)


def _digest(url: str) -> str:
    # An address may hold a password, so it is not stored.
    return hashlib.sha256(url.encode()).hexdigest()[:16]
