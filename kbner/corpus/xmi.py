"""Reading UIMA CAS XMI, as INCEpTION and WebAnno export it: the text, its sentences and their zones."""

import io
import warnings
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

from lxml import etree

from kbner.corpus.markup import Element, children, parse_xml
from kbner.corpus.sentences import trimmed
from kbner.corpus.source import Source
from kbner.corpus.tally import Tally
from kbner.document import Document, Sentence
from kbner.errors import KbnerError, first_line, missing_extra

_XMI_ID = "{http://www.omg.org/XMI}id"
_SENTENCE = "de.tudarmstadt.ukp.dkpro.core.api.segmentation.type.Sentence"
_MULMS_LAYER = "webanno.custom.MatSci_Sentence"
_MULMS_FEATURES = ("ContentInformation", "StructureInformation")


def read_xmi(root: Element, source: Source, tally: Tally, *, annotated: bool) -> Document:
    """A sentence's zones are those of the annotations inside it. Only they need the file's type system."""
    try:
        import cassis
    except ModuleNotFoundError:
        raise KbnerError(f"{source.name} is UIMA XMI. {missing_extra('zones')}") from None
    if annotated:
        file = _type_system_of(Path(source.name))
        types = _type_system(Source.of_file(file, file.stem).read_bytes(), str(file))
    else:
        types = cassis.TypeSystem()
        types.create_feature(types.create_type(_SENTENCE), "id", "uima.cas.String")
    _drop_missing_members(root)
    with _explained(source.name, "Export it again, with its type system."):
        cas = cassis.load_cas_from_xmi(_stream(root), types, lenient=not annotated)
        text = cas.sofa_string or ""
        return Document(source.id, text, sentences=_sentences(cas, text, tally))


def _sentences(cas: Any, text: str, tally: Tally) -> tuple[Sentence, ...]:
    marks = sorted(
        (item.begin, item.end, zone)
        for layer, features in _zone_features(cas.typesystem).items()
        for item in cas.select(layer)
        for feature in features
        if (zone := (item.get(feature) or "").strip())
    )
    sentences, done, placed = [], 0, 0
    for start, end in sorted({(sentence.begin, sentence.end) for sentence in cas.select(_SENTENCE)}):
        if not 0 <= start <= end <= len(text):
            raise ValueError(f"a sentence runs from {start} to {end} in a text of {len(text)} characters")
        tally.add("sentences cut where they overlap the one before", start < done)
        start, done = max(start, done), max(end, done)
        begun = marks[bisect_left(marks, (start,)) : bisect_left(marks, (end,))]
        zones = [zone for _, last, zone in begun if last <= end]
        sentences += [Sentence(*span, tuple(sorted(set(zones)))) for span in trimmed(text, start, end)]
        placed += len(zones)
    tally.add("zones left out, as they are not inside one sentence", len(marks) - placed)
    return tuple(sentences)


def _drop_missing_members(root: Element) -> None:
    """A view may still list annotations that were deleted, as one of MuLMS's does, and cassis refuses that."""
    ids = {element.get(_XMI_ID) for element in root}
    for view in children(root, "view"):
        view.set("members", " ".join(id for id in view.get("members", "").split() if id in ids))


def _zone_features(types: Any) -> dict[str, list[str]]:
    """Return the layers that hold zones, and in which features: MuLMS's, and any that is called `zone`."""
    layers = {
        layer.name: [
            feature.name
            for feature in layer.features
            if feature.name.lower() == "zone" or (layer.name == _MULMS_LAYER and feature.name in _MULMS_FEATURES)
        ]
        for layer in types.get_types()
    }
    return {layer: names for layer, names in layers.items() if names}


def _type_system_of(path: Path) -> Path:
    folder = path.absolute().parent
    for place in (folder, folder.resolve().parent):
        for name in ("TypeSystem.xml", "typesystem.xml"):
            if (place / name).is_file():
                return place / name
    raise KbnerError(f"{path} has no type system. Put its TypeSystem.xml beside it, or one folder up.")


@lru_cache(maxsize=1)
def _type_system(data: bytes, where: str) -> Any:
    import cassis

    root = parse_xml(data, where)
    with _explained(where, "Restore the TypeSystem.xml that came with the corpus."):
        return cassis.load_typesystem(_stream(root))


def _stream(root: Element) -> io.BytesIO:
    """Give cassis XML that kbner's own parser has read, so that it meets no DTD and no entity."""
    return io.BytesIO(etree.tostring(root, encoding="utf-8"))


@contextmanager
def _explained(where: str, advice: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except Exception as error:  # cassis raises whatever its parsing trips over, a bare Exception included
        raise KbnerError(f"{where} cannot be read as UIMA ({first_line(error)[:160]}). {advice}") from None
