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
    """One record of one source. `url` is its page in that source; `cross_references` are (source, id) pairs.

    The built-in sources give a `Kind`; an imported list may bring kinds of its own. The main name comes first.
    """

    source: str
    id: str
    names: tuple[Name, ...]
    kinds: tuple[Kind | str, ...] = ()
    description: str = ""
    homepage: str = ""
    url: str = ""
    dois: tuple[str, ...] = ()
    cross_references: tuple[tuple[str, str], ...] = ()

    @property
    def name(self) -> str:
        return self.names[0].text

    def names_of_type(self, name_type: NameType) -> tuple[str, ...]:
        return tuple(name.text for name in self.names if name.type == name_type)
