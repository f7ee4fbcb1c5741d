"""Times each output format, and the page in Chromium, on many papers.

    KBNER_DATA=... python benchmarks/discovery_outputs.py KB.db [PAPERS]...

The papers are BioToFlow's annotated articles, linked and repeated, so no model's time is included.
"""

import os
import shutil
import sys
import tempfile
import time
import tracemalloc
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

from playwright.sync_api import sync_playwright

from kbner.commands.options import FORMATS
from kbner.corpus.annotated import read_annotated
from kbner.kb.link_kinds import learn_link_kinds
from kbner.kb.linker import Linker
from kbner.pipeline.outputs import document_writer
from kbner.pipeline.sources import snapshot_of


def write(format, out, articles, count):
    with document_writer(format, out) as write_one:
        for number, article in enumerate(islice(cycle(articles), count)):
            write_one(replace(article, id=f"{article.id}-{number}"))


def time_page(file):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page()
        steps = {
            "load": lambda: page.goto(file.as_uri()),
            "filter": lambda: page.fill("#filter", "nextflow"),
            "open a paper": lambda: (page.click(".paper:visible summary"), page.wait_for_selector(".card")),
        }
        for name, step in steps.items():
            began = time.perf_counter()
            step()
            print(f"  page, {name}: {time.perf_counter() - began:.2f} s")


def main(db, *counts):
    articles = [document for document, _ in read_annotated(Path(os.environ["KBNER_DATA"], "corpora", "biotoflow"))]
    snapshot = snapshot_of(db)
    linker = Linker(snapshot, learn_link_kinds(articles, snapshot))
    articles = [linker.link(article) for article in articles]
    for count in map(int, counts or (500,)):
        print(f"{count} papers, {sum(len(a.mentions) for a in islice(cycle(articles), count)):,} mentions")
        with tempfile.TemporaryDirectory() as folder:
            for format in FORMATS:
                out = Path(folder, f"out.{format}")
                began = time.process_time()
                write(format, out, articles, count)
                seconds = time.process_time() - began
                size = sum(file.stat().st_size for file in (out.iterdir() if out.is_dir() else [out]))
                print(f"  {format}: {seconds:.1f} s CPU, {size / 1e6:.1f} MB", flush=True)
            time_page(Path(folder, "out.html"))
            tracemalloc.start()
            write("html", Path(folder, "traced.html"), articles, count)
            print(f"  html, peak memory while writing: {tracemalloc.get_traced_memory()[1] / 1e6:.1f} MB")
            tracemalloc.stop()


if __name__ == "__main__":
    main(*sys.argv[1:])
