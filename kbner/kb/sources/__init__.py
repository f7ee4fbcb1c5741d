"""Where names come from: a module per source, each of which only talks to the network."""

from importlib import import_module
from typing import TYPE_CHECKING

from kbner.errors import KbnerError, UsageError, first_line

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

    from kbner.kb.sources.base import Source

DEFAULT_SOURCES = ("biotools", "bioconda", "biocontainers", "bioweb")
# Each is the `source` of the module of that name in this package.
BUILT_IN_SOURCES = (*DEFAULT_SOURCES, "wikidata", "sshomp")
ENTRY_POINT_GROUP = "kbner.sources"


def source_names() -> list[str]:
    """Return the built-in sources, then those that installed packages add."""
    return list(dict.fromkeys([*BUILT_IN_SOURCES, *sorted(_plugins())]))


def load_source(name: str) -> "Source":
    from kbner.kb.sources.base import Source

    if name in BUILT_IN_SOURCES:
        source = import_module(f"{__name__}.{name}").source
    elif plugin := _plugins().get(name):
        try:
            source = plugin.load()
        except Exception as error:
            raise KbnerError(f"{plugin.value} does not load ({first_line(error)}). Mend its package.") from error
    else:
        raise UsageError(f"There is no source called {name!r}. Choose from {', '.join(source_names())}.")
    if not isinstance(source, Source) or source.name != name:
        raise KbnerError(f"The entry point {name} is not a Source called {name!r}. Mend its package.")
    return source


def _plugins() -> "dict[str, EntryPoint]":
    from importlib.metadata import entry_points

    return {plugin.name: plugin for plugin in entry_points(group=ENTRY_POINT_GROUP)}
