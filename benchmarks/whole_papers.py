"""How a model trained on methods sections does on whole papers, with and without negative examples.

    python benchmarks/whole_papers.py WORK --db kb.db [--encoder NAME]

It trains on all of BioToFlow, alone or with SoMeSci's train folder, and reads the full texts of SoMeSci's dev folder.
A Tool is right if it overlaps any software name there. Needs KBNER_DATA.
"""

import argparse
import csv
import os
from dataclasses import replace
from pathlib import Path

from kbner.corpus.dataset import load_corpus
from kbner.encoding.device import Device
from kbner.evaluation.scores import score
from kbner.pipeline.data import combine
from kbner.pipeline.fitting import Fitting, load_encoder
from kbner.pipeline.recipe import Recipe
from kbner.pipeline.sources import snapshot_of

SOFTWARE = ("Tool", "LibraryPackage", "ProgrammingLanguage")


def as_tools(document, labels):
    mentions = tuple(replace(mention, label="Tool") for mention in document.mentions if mention.label in labels)
    return replace(document, mentions=mentions, relations=())


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("work", type=Path, help="a folder for word vectors, which later runs reuse")
    parser.add_argument("--db", required=True)
    parser.add_argument("--encoder", default="sentence-transformers/all-MiniLM-L6-v2")
    parser.add_argument("--transfer", nargs="+", default=["alone", "negatives", "converted"])
    args = parser.parse_args()

    corpora = Path(os.environ["KBNER_DATA"], "corpora")
    methods, papers = load_corpus(corpora / "biotoflow"), load_corpus(corpora / "somesci", label_map="somesci")
    with (corpora / "somesci" / "subsets.csv").open() as file:
        whole = {row["id"] for row in csv.DictReader(file) if "fulltext" in row["subset"]}
    test = [document for document in papers.dev if document.id in whole]
    print(f"{len(test)} full texts, {sum(len(document.text.split()) for document in test):,} words")

    base = Recipe(encoder=args.encoder, readers=1, adversarial=False, seed=1)
    encoder, snapshot = load_encoder(base, Device.choose()), snapshot_of(args.db)
    for transfer in args.transfer:
        recipe, extra = (base, []) if transfer == "alone" else (replace(base, transfer=transfer), [papers])
        model = Fitting(recipe, encoder, snapshot, args.work).run(combine([methods], extra, (), papers.dev))
        pairs = [(as_tools(document, SOFTWARE), model.extract(document)) for document in test]
        tools, software = (score((g, as_tools(p, labels)) for g, p in pairs).overall for labels in (["Tool"], SOFTWARE))
        print(
            f"{transfer}: {tools.predicted} Tool mentions, precision {tools.precision('relaxed'):.1f}; "
            f"{software.recall('relaxed'):.1f} % of {software.gold} software names found under any software label",
            flush=True,
        )


if __name__ == "__main__":
    main()
