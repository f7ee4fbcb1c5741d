"""What documents say, apart from how their mentions are numbered."""

from pathlib import Path

from kbner.corpus.annotated import read_annotated


def read(path):
    return [document for document, _ in read_annotated(Path(path))]


def quoted(document):
    return [(mention.label, mention.text) for mention in document.mentions]


def content(document):
    places = {m.id: (m.label, m.start, m.end) for m in document.mentions}
    arcs = sorted((r.type, places[r.head], places[r.tail], r.symmetric) for r in document.relations)
    return document.id, document.text, sorted(places.values()), arcs
