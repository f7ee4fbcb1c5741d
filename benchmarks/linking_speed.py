"""What the work around the encoder costs: the snapshot's cold start, microseconds a word, and memory.

    KBNER_DATA=... python benchmarks/linking_speed.py KB.db

Words are counted between spaces. "New" is the first pass over a corpus, with a freshly loaded snapshot.
"""

import multiprocessing
import os
import random
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from kbner.corpus.annotated import read_annotated
from kbner.corpus.inputs import Inputs
from kbner.corpus.sentences import sentence_spans
from kbner.document import Document, Mention
from kbner.encoding.words import split_words
from kbner.injection.match_features import MatchScheme
from kbner.kb.link_kinds import learn_link_kinds
from kbner.kb.linker import Linker
from kbner.kb.snapshot import Snapshot
from kbner.pipeline.sources import snapshot_of

DATA = Path(os.environ["KBNER_DATA"])
COLD_START = """
import pathlib, sys, time
from kbner.document import Document, Mention
from kbner.kb.linker import Linker
from kbner.kb.snapshot import Snapshot
snapshot = Snapshot.load(pathlib.Path(sys.argv[1]))
snapshot.matcher.find("We ran STAR.")
Linker(snapshot, {"T": {}}).link(Document("a", "Trimomatic", (Mention("1", "T", 0, 10, "Trimomatic"),)))
print(f"Python, imports, load, first match and first link: {time.process_time():.2f} s")
"""


def microseconds(work, items, documents):
    began = time.process_time()
    for item in items:
        work(item)
    return f"{(time.process_time() - began) * 1e6 / sum(len(each.text.split()) for each in documents):.2f}"


def time_corpus(name, documents, built, file):
    snapshot, words = Snapshot.load(file), [split_words(document.text) for document in documents]
    features = partial(MatchScheme.of(built).features, snapshot=snapshot)
    link = Linker(snapshot, learn_link_kinds(documents, built)).link
    steps = [(features, words, "matching and features"), (link, documents, "linking")]
    for work, items, what in steps if any(document.mentions for document in documents) else steps[:1]:
        new, again = (microseconds(work, items, documents) for _ in range(2))
        print(f"{name}, {what}: new {new}, again {again}")
    print(f"{name}, sentences:", microseconds(lambda each: sentence_spans(each.text), documents, documents))


def watch_memory(names, scheme, file):
    """Each document has a name from the knowledge base and a word that no other has."""
    snapshot, chance = Snapshot.load(file), random.Random(0)
    for number in range(1, 100_001):
        name = chance.choice(names)
        text = f"{name} read sample{number}x."
        scheme.features(split_words(text), snapshot)
        Linker(snapshot, {"T": {}}).link(Document("a", text, (Mention("1", "T", 0, len(name), name),)))
        if number in (1, 1000, 25_000, 50_000, 75_000, 100_000):
            pages = int(Path("/proc/self/statm").read_text().split()[1])
            print(f"After {number:,} documents: {pages * os.sysconf('SC_PAGE_SIZE') / 1e6:.0f} MB", flush=True)


def main(db):
    built = snapshot_of(db)
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "names.zip")
        built.save(file)
        print(f"The snapshot takes {file.stat().st_size / 1e6:.0f} MB", flush=True)
        subprocess.run([sys.executable, "-c", COLD_START, file], check=True)
        papers = list(Inputs([DATA / "formats/jats"]))
        print("Reading JATS:", microseconds(lambda path: list(Inputs([path])), [DATA / "formats/jats"] * 5, papers * 5))
        time_corpus("JATS", papers, built, file)
        for name in ("somesci/train", "biotoflow"):
            time_corpus(name, [document for document, _ in read_annotated(DATA / "corpora" / name)], built, file)
        sys.stdout.flush()
        with multiprocessing.get_context("spawn").Pool(1) as fresh:
            fresh.apply(watch_memory, ([entry.name for entry in built.entries], MatchScheme.of(built), file))


if __name__ == "__main__":
    main(*sys.argv[1:])
