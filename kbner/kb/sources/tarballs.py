"""Picking small files out of a tar stream, without touching the disk."""

import tarfile
from collections.abc import Callable, Iterator
from io import BufferedIOBase

from kbner.kb.http import Limits, TooLarge


def read_members(
    stream: BufferedIOBase, wanted: Callable[[str], object], limits: Limits
) -> Iterator[tuple[str, bytes | None]]:
    """Yield each member of an uncompressed stream by name, with its content if it is a `wanted` file."""
    with tarfile.open(fileobj=stream, mode="r|") as archive:
        while member := archive.next():
            archive.members.clear()  # type: ignore[attr-defined]  # tarfile would keep every header
            name = member.name.removeprefix("./")
            content = None
            if member.isfile() and wanted(name):
                if member.size > limits.reply_size:
                    raise TooLarge(limits.reply_size)
                content = file.read() if (file := archive.extractfile(member)) else None
            yield name, content
            if member.offset_data + member.size > limits.archive_size:
                raise TooLarge(limits.archive_size)
