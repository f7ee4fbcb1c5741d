"""Label maps: one corpus's labels in another's terms."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from kbner.document import Document
from kbner.errors import KbnerError, UsageError
from kbner.files import read_toml
from kbner.progress import log

SHIPPED = ("softcite", "somesci", "sections")


def read_label_map(source: str | Path) -> dict[str, str]:
    """Read a shipped map by its name, or a TOML file of `old = "New"` lines, where "" drops a label."""
    path = Path(source)
    if not path.is_file():
        if str(source) not in SHIPPED:
            raise UsageError(
                f"The label map {source} does not exist. Give a TOML file, or one of {', '.join(SHIPPED)}."
            )
        path = Path(__file__).with_name("label_maps") / f"{source}.toml"
    advice = 'Write a line for each label, such as: software = "Tool"'
    mapping = read_toml(path, advice)
    if not mapping or not all(isinstance(label, str) for label in mapping.values()):
        raise KbnerError(f"{source} is not a label map. {advice}")
    return {old: new.strip() for old, new in mapping.items()}


def apply_label_map(documents: Sequence[Document], mapping: Mapping[str, str], where: str) -> list[Document]:
    _check(Counter(mention.label for document in documents for mention in document.mentions), mapping, where)
    return [_relabel(document, mapping) for document in documents]


def apply_zone_map(documents: Sequence[Document], mapping: Mapping[str, str], where: str) -> list[Document]:
    _check(count_zones(documents), mapping, where)
    return [rezoned(document, mapping) for document in documents]


def count_zones(documents: Sequence[Document]) -> Counter[str]:
    return Counter(zone for document in documents for sentence in document.sentences for zone in sentence.zones)


def rezoned(document: Document, mapping: Mapping[str, str]) -> Document:
    """Rename the sentences' zones, and drop those that the map lacks."""
    sentences = (
        replace(sentence, zones=tuple(dict.fromkeys(filter(None, map(mapping.get, sentence.zones)))))
        for sentence in document.sentences
    )
    return replace(document, sentences=tuple(sentences))


def _check(counts: Counter[str], mapping: Mapping[str, str], where: str) -> None:
    if unmapped := sorted(counts.keys() - mapping.keys()):
        raise KbnerError(
            f'The label map for {where} lacks {", ".join(unmapped)}. Map each to a label, or to "" to drop it.'
        )
    if dropped := [f"{count} {label}" for label, count in counts.most_common() if not mapping[label]]:
        log.info("%s: the label map drops %s.", where, ", ".join(dropped))


def _relabel(document: Document, mapping: Mapping[str, str]) -> Document:
    return document.with_only(replace(m, label=mapping[m.label]) for m in document.mentions if mapping[m.label])
