"""Writing brat standoff."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from kbner.corpus.brat import NOTE
from kbner.corpus.ids import new_file_for
from kbner.corpus.tally import Tally, count_lost_selection
from kbner.document import Document, Mention, Span
from kbner.progress import log

_LINE = re.compile(r"[^\n\r\v\f\x1c-\x1e\x85\u2028\u2029]+")


class BratWriter:
    """Writes a `.txt` and an `.ann` per document into one folder."""

    def __init__(self, folder: Path, labels: Iterable[str] = (), relation_types: Iterable[str] = ()) -> None:
        self._folder = folder
        self._dropped = Tally()
        self._respelt: set[str] = set()
        self._labels = set(map(self._name, labels))
        self._is_symmetric = dict.fromkeys(map(self._name, relation_types), False)
        self._attribute_values: dict[str, set[str]] = defaultdict(set)

    def write(self, document: Document) -> None:
        annotation_file = new_file_for(document.id, self._folder, ".ann")
        count_lost_selection(document, self._dropped)
        annotation_file.with_suffix(".txt").write_bytes(document.text.encode())
        annotation_file.write_bytes("".join(f"{line}\n" for line in self._lines(document)).encode())

    def finish(self) -> None:
        """Declare the labels, relations and attributes, without which brat shows each as an error."""
        arguments = "Arg1:<ENTITY>, Arg2:<ENTITY>"
        lines = ["[entities]", *sorted(self._labels), "", "[relations]", f"<OVERLAP>\t{arguments}, <OVL-TYPE>:<ANY>"]
        for name, symmetric in sorted(self._is_symmetric.items()):
            lines.append(f"{name}\t{arguments}" + (", <REL-TYPE>:symmetric-transitive" if symmetric else ""))
        lines += ["", "[events]", "", "[attributes]"]
        for name, values in sorted(self._attribute_values.items()):
            choices = "|".join(sorted(filter(None, values)))
            lines.append(f"{name}\tArg:<ENTITY>" + (f", Value:{choices}" if choices else ""))
        (self._folder / "annotation.conf").write_text("\n".join(lines) + "\n", encoding="utf-8")
        self._dropped.report("brat cannot hold everything")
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
                    setting = "" if value is True else self._name(value)
                    self._attribute_values[self._name(name)].add(setting)
                    yield f"{next_id('A')}\t{self._name(name)} {id} {setting}".rstrip()
            for link in mention.links:
                yield f"{next_id('N')}\tReference {id} {self._name(link.source)}:{self._name(link.id)}\t{quoted}"
        for relation in document.relations:
            name, head, tail = self._name(relation.type), ids[relation.head], ids[relation.tail]
            self._is_symmetric[name] = relation.symmetric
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
