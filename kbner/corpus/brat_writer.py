"""Writing brat standoff."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from kbner.corpus.brat import NOTE
from kbner.document import Document, Mention, Span
from kbner.errors import KbnerError
from kbner.progress import log

_LINE = re.compile(r"[^\n\r\v\f\x1c-\x1e\x85\u2028\u2029]+")
_UNSAFE_IN_FILE_NAME = re.compile(r'[\x00-\x1f/\\:*?"<>|%]|^\.')
_MAX_STEM_BYTES = 240


class BratWriter:
    """Writes a `.txt` and an `.ann` per document into one folder."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._labels: set[str] = set()
        self._respelt: set[str] = set()

    def write(self, document: Document) -> None:
        stem = _UNSAFE_IN_FILE_NAME.sub(lambda match: f"%{ord(match[0]):02X}", document.id)
        if len(stem.encode()) > _MAX_STEM_BYTES:
            raise KbnerError(f"The id {document.id[:40]}... is too long for a file name. Shorten it, or write JSONL.")
        annotation_file = self._folder / f"{stem}.ann"
        if annotation_file.exists():
            raise KbnerError(f"Two documents would both be written to {annotation_file.name}. Rename one.")
        (self._folder / f"{stem}.txt").write_bytes(document.text.encode())
        annotation_file.write_bytes("".join(f"{line}\n" for line in self._lines(document)).encode())

    def finish(self) -> None:
        """Declare the labels, without which brat shows every mention as an error."""
        labels = "".join(f"{label}\n" for label in sorted(self._labels))
        overlaps = "<OVERLAP>\tArg1:<ENTITY>, Arg2:<ENTITY>, <OVL-TYPE>:<ANY>\n"
        configuration = f"[entities]\n{labels}\n[relations]\n{overlaps}\n[events]\n\n[attributes]\n"
        (self._folder / "annotation.conf").write_text(configuration, encoding="utf-8")
        if self._respelt:
            log.warning("brat allows no spaces in names, so they became _ in: %s.", ", ".join(sorted(self._respelt)))

    def _lines(self, document: Document) -> Iterator[str]:
        counts: Counter[str] = Counter()

        def next_id(prefix: str) -> str:
            counts[prefix] += 1
            return f"{prefix}{counts[prefix]}"

        keep_ids = all(re.fullmatch(r"T\d+", mention.id) for mention in document.mentions)
        ids = {mention.id: mention.id if keep_ids else next_id("T") for mention in document.mentions}
        for mention in document.mentions:
            id, label = ids[mention.id], self._name(mention.label)
            self._labels.add(label)
            fragments = _single_line_fragments(mention, document.text)
            offsets = ";".join(f"{start} {end}" for start, end in fragments)
            quoted = " ".join(document.text[start:end] for start, end in fragments)
            quoted = " ".join(_LINE.findall(quoted))
            yield f"{id}\t{label} {offsets}\t{quoted}"
            for name, value in mention.attributes.items():
                if name == NOTE:
                    yield f"{next_id('#')}\t{NOTE} {id}\t{' '.join(str(value).split())}"
                elif value is not False:
                    setting = "" if value is True else f" {self._name(value)}"
                    yield f"{next_id('A')}\t{self._name(name)} {id}{setting}"
            for link in mention.links:
                yield f"{next_id('N')}\tReference {id} {self._name(link.source)}:{self._name(link.id)}\t{quoted}"
        for relation in document.relations:
            name, head, tail = self._name(relation.type), ids[relation.head], ids[relation.tail]
            yield (
                f"*\t{name} {head} {tail}" if relation.symmetric else f"{next_id('R')}\t{name} Arg1:{head} Arg2:{tail}"
            )

    def _name(self, name: str) -> str:
        spelling = re.sub(r"\s", "_", name)
        if spelling != name:
            self._respelt.add(name)
        return spelling


def _single_line_fragments(mention: Mention, text: str) -> list[Span]:
    """Cut a mention at its line breaks, which would otherwise end its line of the `.ann`."""
    whole = list(mention.fragments or [(mention.start, mention.end)])
    return [line.span() for start, end in whole for line in _LINE.finditer(text, start, end)] or whole
