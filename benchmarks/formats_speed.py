"""CPU seconds to read each format, at one size and at ten times that size.

    KBNER_DATA=... python -m benchmarks.formats_speed [--pdf FILE]

Every input is a single document made longer, or a single file with more documents, so that work which grows faster
than the input shows as a ratio well above ten.
"""

import argparse
import json
import os
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from kbner.corpus.dataset import load_corpus
from kbner.corpus.inputs import Inputs
from kbner.corpus.sentences import sentence_spans
from kbner.corpus.writers import open_writer
from kbner.progress import log

DATA = Path(os.environ["KBNER_DATA"])
SUFFIXES = {"jsonl": ".jsonl", "brat": "", "conll": ".conll", "prodigy": ".jsonl", "label-studio": ".json"}


def seconds(work, *arguments):
    started = time.process_time()
    work(*arguments)
    return time.process_time() - started


def read(path):
    inputs = Inputs([path], annotated=True)
    assert list(inputs) and not inputs.failures


def write(documents, format, path):
    with open_writer(format, path, gold=True) as emit:
        for document in documents:
            emit(document)


def repeated(text, opening, closing, times):
    start, end = text.index(opening) + len(opening), text.rindex(closing)
    return text[:start] + text[start:end] * times + text[end:]


def texts(documents, times):
    formats = DATA / "formats"
    prose = "\n".join(document.text for document in documents)
    bioc = json.loads((formats / "bioc/pubtator_8.json").read_text())
    pubtator = (formats / "pubtator/NCBItestset_corpus.txt").read_text()
    yield "text.txt", prose * times
    yield "markdown.md", prose.replace("\n\t", "\n## ") * times
    for name, file in [("jats.xml", "jats/pone.0046493.nxml"), ("tei.xml", "jats/journal.pone.0278912.xml")]:
        yield name, repeated((formats / file).read_text(), "<body>", "</body>", 4 * times)
    yield "bioc.json", json.dumps([{**bioc, "id": number} for number in range(50 * times)])
    lines = pubtator.splitlines(keepends=True)
    yield "pubtator.txt", "".join(f"{n}-{line}" if line.strip() else line for n in range(times) for line in lines)


def measure(documents, times, folder):
    copies = [replace(document, id=f"{document.id}-{n}") for n in range(times) for document in documents]
    for format, suffix in SUFFIXES.items():
        path = folder / f"{format}{suffix}"
        took = seconds(write, copies, format, path)
        size = sum(file.stat().st_size for file in ([path] if path.is_file() else path.iterdir()))
        yield f"write {format}", size, took
        yield f"read {format}", size, seconds(read, path)
    for name, text in texts(documents, times):
        yield f"read {name}", (folder / name).write_bytes(text.encode()), seconds(read, folder / name)
        if name == "text.txt":
            yield "split sentences", len(text), seconds(sentence_spans, text)


def measure_pdf(file, times, folder):
    import pypdfium2

    whole = pypdfium2.PdfDocument.new()
    for _ in range(times):
        whole.import_pages(pypdfium2.PdfDocument(file))
    whole.save(folder / "paper.pdf")
    return "read paper.pdf", (folder / "paper.pdf").stat().st_size, seconds(read, folder / "paper.pdf")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--pdf", type=Path)
    pdf = parser.parse_args().pdf
    log.disabled = True
    documents = load_corpus(DATA / "corpora/biotoflow").documents
    runs = []
    for times in (1, 5, 50):  # the first pays for the imports
        with tempfile.TemporaryDirectory() as folder:
            runs.append(list(measure(documents, times, Path(folder))))
            runs[-1] += [measure_pdf(pdf, max(times // 5, 1), Path(folder))] if pdf else []
    print(f"{'':<20}{'MB':>7}{'s':>7}{'MB':>8}{'s':>7}{'ratio':>7}")
    for (name, size, took), (_, large_size, large_took) in zip(*runs[1:], strict=True):
        print(f"{name:<20}{size / 1e6:7.1f}{took:7.2f}{large_size / 1e6:8.1f}{large_took:7.2f}{large_took / took:7.1f}")


if __name__ == "__main__":
    main()
