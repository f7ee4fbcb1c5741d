"""BioContainers: names from the static catalogue; binaries from Dockerfile labels and from shpc's cache of images."""

import gzip
import io
import re
import sys
from collections.abc import Collection, Iterator
from functools import partial
from typing import Any
from urllib.parse import quote

from kbner.kb.entry import Entry, Name
from kbner.kb.http import BadReply, Reply, parse_json, refuse_web_page
from kbner.kb.sources.base import UNCHANGED, Listing, Source, Visit
from kbner.kb.sources.fields import array, not_empty, text, texts
from kbner.kb.sources.images import own_executables
from kbner.kb.sources.packages import is_command, package_kinds, tool_name
from kbner.kb.sources.tarballs import read_members
from kbner.progress import track

DOCKERFILES_PATH = "/BioContainers/containers/tar.gz/HEAD"
SHPC_PATH = "/singularityhub/shpc-registry-cache/tar.gz/HEAD"

_DOCKERFILE = re.compile(r"[^/]+/([^/]+)/[^/]+/Dockerfile")
# The mulled-* images are bundles of several tools, named by a hash.
_IMAGE = re.compile(r"[^/]+/quay\.io/biocontainers/(?:[^/]+/)*(?!mulled-)([^/:]+):[^/]+\.json")
_BINARIES_LABEL = re.compile(r"""extra\.binaries"?\s*=\s*(?:"([^"]*)"|'([^']*)'|(\S+))""")


def fetch_entries(visit: Visit) -> Listing:
    entries = visit.get_if_changed(f"{visit.urls['biocontainers']}/data/search-index.json", _read_index)
    return UNCHANGED if entries is None else Listing(entries)


def fetch_binaries(visit: Visit, tools: Collection[str]) -> Iterator[tuple[str, list[str]]]:
    labelled = visit.get_remembered(visit.urls["dockerfiles"] + DOCKERFILES_PATH, _read_dockerfiles)
    cached = visit.get_remembered(visit.urls["shpc"] + SHPC_PATH, _read_shpc_cache)
    for tool in tools:
        yield tool, [*labelled.get(tool, ()), *cached.get(tool, ())]


def _read_index(reply: Reply) -> list[Entry]:
    return [_entry(record) for record in not_empty(array(reply.json())) if not text(record, "id").startswith("mulled-")]


def _entry(record: Any) -> Entry:
    id, description = text(record, "id"), text(record, "description")
    return Entry(
        source="biocontainers",
        id=id,
        names=(Name(tool_name(text(record, "name", "id"))),),
        kinds=package_kinds(id, description),
        description=description,
        url=f"https://biocontainers.pro/tools/{quote(id, errors='replace')}",
        dois=tuple(texts(record, "doi")),
        cross_references=(
            *(("biotools", cited.lower()) for cited in texts(record, "biotools")),
            *([("bioconda", id)] if "conda" in texts(record, "registries") else []),
        ),
    )


def _read_dockerfiles(reply: Reply) -> dict[str, list[str]]:
    binaries: dict[str, set[str]] = {}
    for tool, content in _files(reply, _DOCKERFILE, "BioContainers Dockerfiles"):
        for label in _BINARIES_LABEL.findall(re.sub(r"\\\r?\n", "", content.decode(errors="replace"))):
            names = (path.rpartition("/")[2] for path in re.split(r"[,;\s]+", "".join(label)))
            binaries.setdefault(tool, set()).update(filter(is_command, names))
    return {tool: sorted(names) for tool, names in not_empty(binaries).items()}


def _read_shpc_cache(reply: Reply) -> dict[str, list[str]]:
    images: dict[str, tuple[str, ...]] = {}
    for image, content in _files(reply, _IMAGE, "BioContainers images"):
        if not isinstance(executables := parse_json(content), dict):
            raise BadReply(f"the cache has changed shape: {image} does not map executables to paths")
        # Interned, because the same few thousand names recur millions of times.
        images[image] = tuple({*images.get(image, ()), *map(sys.intern, executables)})
    return own_executables(not_empty(images))


def _files(reply: Reply, pattern: re.Pattern[str], description: str) -> Iterator[tuple[str, bytes]]:
    """Yield the pattern's group and the content of each matching file in a repository's tarball."""
    body = io.BufferedReader(reply)
    refuse_web_page(body.peek())
    try:
        with gzip.open(body) as archive:
            for path, content in track(read_members(archive, pattern.fullmatch, reply.limits), description):
                if content is not None and (found := pattern.fullmatch(path)):
                    yield found[1], content
            # tarfile takes a stream cut between two files for a whole one; gzip's checksum does not.
            for _ in iter(partial(archive.read, 2**16), b""):
                pass
    except gzip.BadGzipFile as error:
        raise BadReply(f"the reply is not a whole tarball ({error})") from error


source = Source(
    "biocontainers",
    {
        "biocontainers": "https://biocontainers.pro",
        "dockerfiles": "https://codeload.github.com",
        "shpc": "https://codeload.github.com",
    },
    fetch_entries,
    fetch_binaries,
)
