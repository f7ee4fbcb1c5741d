"""What the knowledge base holds about one record of one source."""

from dataclasses import dataclass
from typing import Literal

NameType = Literal["name", "alias", "binary"]
Kind = Literal["command-line tool", "library", "workflow", "database", "web tool", "desktop application", "other"]


@dataclass(frozen=True, slots=True)
class Name:
    """A name as papers write it."""

    text: str
    type: NameType = "name"


@dataclass(frozen=True, slots=True)
class Entry:
    """One record of one source. `url` is its page in that source; `cross_references` are (source, id) pairs."""

    source: str
    id: str
    names: tuple[Name, ...]
    kinds: tuple[Kind, ...] = ()
    description: str = ""
    homepage: str = ""
    url: str = ""
    dois: tuple[str, ...] = ()
    cross_references: tuple[tuple[str, str], ...] = ()
