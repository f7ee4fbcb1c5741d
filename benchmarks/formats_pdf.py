"""Print real papers to PDF, read them back, and compare with what their XML gives.

    KBNER_DATA=... python -m benchmarks.formats_pdf FOLDER [--model MODEL]

The PDFs are kept in FOLDER. With a model, the Tool mentions in the methods of three papers are compared too.
"""

import argparse
import os
import time
from collections import Counter, defaultdict
from itertools import pairwise
from pathlib import Path

from benchmarks.formats_printing import LAYOUTS, page_of, print_pdf
from kbner.corpus.inputs import Inputs, read_bytes
from kbner.corpus.markup import descendants, parse_xml
from kbner.errors import KbnerError

PAPERS_FOR_THE_MODEL = ("journal.pone.0278912", "10.1371_journal.pone.0218311", "10.7554_elife.78558")


def references_of(file):
    root = parse_xml(file.read_bytes(), str(file))
    lists = (item for back in descendants(root, "back") for item in descendants(back, "ref-list", "listbibl"))
    works = (work for items in lists for work in descendants(items, "ref", "biblstruct", "bibl"))
    return [" ".join(" ".join(work.itertext()).split()) for work in works]


def read(file, sections=None):
    try:
        return read_bytes(file.name, file.read_bytes(), sections)[0]
    except KbnerError:
        return None


def features(whole, methods):
    return {
        "words": whole.text.split(),
        "word pairs": list(pairwise(whole.text.split())),
        "paragraph starts": ["".join(line.split())[:30] for line in whole.text.splitlines()],
        "headings": [" ".join(section.title.split()) for section in whole.sections],
        "title": [" ".join(whole.title.split())],
        "words of methods": methods.text.split() if methods else [],
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model")
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    formats = Path(os.environ["KBNER_DATA"], "formats")
    files = [file for kind in ("jats", "grobid-tei") for file in sorted((formats / kind).iterdir()) if read(file)]
    model = None
    if arguments.model:
        import kbner

        model = kbner.load(arguments.model)

    def describe(file, with_tools):
        methods = read(file, "methods")
        found = features(read(file), methods)
        if with_tools:
            found["Tool mentions"] = [m.text for m in model.extract(methods).mentions if m.label == "Tool"]
        return found

    totals = defaultdict(Counter)
    for file in files:
        with_tools = model and file.name.startswith(PAPERS_FOR_THE_MODEL)
        wanted, references = describe(file, with_tools), references_of(file)
        for layout in LAYOUTS:
            pdf = arguments.folder / f"{file.stem}.{layout}.pdf"
            if not pdf.exists():
                print_pdf(page_of(read(file), references, layout), pdf)
            started = time.process_time()
            (document,) = Inputs([pdf])
            squeezed = "".join(document.text.split())
            leaked = sum("".join(f"{n}. {work}".split())[:40] in squeezed for n, work in enumerate(references, 1))
            totals[layout, ""].update(seconds=time.process_time() - started, leaked=leaked, references=len(references))
            for name, items in describe(pdf, with_tools).items():
                shared = (Counter(items) & Counter(wanted[name])).total()
                totals[layout, name].update(shared=shared, pdf=len(items), xml=len(wanted[name]))

    for layout in LAYOUTS:
        run = totals.pop((layout, ""))
        print(
            f"{layout}: {len(files)} papers, {run['seconds'] / len(files):.2f} CPU s each; "
            f"{run['leaked']} of {run['references']} references reach the text"
        )
        for name, counts in ((name, counts) for (of, name), counts in totals.items() if of == layout):
            precision, recall = (100 * counts["shared"] / max(counts[side], 1) for side in ("pdf", "xml"))
            print(f"  {name:<18} P {precision:5.1f}  R {recall:5.1f}  of {counts['xml']:,}")


if __name__ == "__main__":
    main()
