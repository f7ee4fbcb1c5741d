"""What helps a zone model, and what zones do for extraction. Needs KBNER_DATA.

    python benchmarks/zones.py ablation WORK [--encoder NAME] [--seeds 2]
    python benchmarks/zones.py usage MODEL
    python benchmarks/zones.py methods MODEL

`ablation` cross-validates on MuLMS's train articles, with the headings of the JATS and TEI samples as second dataset.
`usage` asks how well zones tell SoMeSci's used software from the merely mentioned, given the gold mentions.
`methods` takes the headings out of papers, and asks how well zones find the methods that those headings marked.
"""

import argparse
import csv
import os
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from kbner.corpus.dataset import load_corpus
from kbner.corpus.outline import outlined
from kbner.corpus.plain_text import read_plain_text
from kbner.document import Document, Sentence
from kbner.encoding.device import Device
from kbner.encoding.encoder import Encoder
from kbner.evaluation.bootstrap import paired_difference, run_f1s
from kbner.evaluation.results import describe
from kbner.evaluation.zones import score_zones
from kbner.pipeline.zones.data import MULMS_ZONES, read_datasets, read_zone_corpus
from kbner.pipeline.zones.mentions import MentionZoner
from kbner.pipeline.zones.model import load_zones
from kbner.zones.heading_zones import zones_from_headings
from kbner.zones.settings import ZoneSettings
from kbner.zones.training import ZoneTraining

FOLDS = 3


def ablation(args, data):
    train, papers = data / "corpora/mulms/train", [data / "formats/jats", data / "formats/grobid-tei"]
    maps = dict.fromkeys(map(str, papers), "sections")
    (mulms, *mapped), _ = read_datasets([train, *papers], tasks=(), label_maps=maps, labels=None, dev=None)
    (_, *tasks), _ = read_datasets([train], tasks=papers, label_maps={}, labels=None, dev=None)
    arms = {
        "default": ({}, []),
        "oversampling 0.2": ({"oversample": 0.2}, []),
        "multi-task": ({}, tasks),
        "label map": ({}, mapped),
        "no context": ({"context": False}, []),
    }
    encoder, counts = Encoder.load(args.encoder, Device.choose()), {}
    for name, (settings, extra) in arms.items():
        counts[name], macro = [], []
        for fold in range(FOLDS):
            test = mulms.documents[fold::FOLDS]
            datasets = [replace(mulms, documents=[d for d in mulms.documents if d not in test]), *extra]
            runs = []
            for seed in range(args.seeds):
                classifier = ZoneTraining(datasets, encoder, ZoneSettings(seed=seed, **settings), args.work).run()
                pairs = [(document, classifier.label(document)) for document in test]
                totals = [score_zones([pair], MULMS_ZONES).scores.overall for pair in pairs]
                runs.append([(total.strict, total.gold + total.predicted) for total in totals])
                macro.append(score_zones(pairs, MULMS_ZONES).macro_f1)
            counts[name].append(np.array(runs, dtype=float))
        line = f"{name}: micro F1 {run_f1s(counts[name]).mean():.1f}, macro {np.mean(macro):.1f}"
        if name != "default":
            gain = paired_difference(counts[name], counts["default"])
            finding = ("helped" if gain.mean > 0 else "hurt") if gain.is_clear else "no clear difference"
            line += f"; micro {describe(gain)}, {finding}"
        print(f"{line} ({time.process_time():.0f} CPU s so far)", flush=True)


def somesci_dev(data):
    """Return all the dev documents, with their sections, and the ids of the full texts."""
    with (data / "corpora/somesci/subsets.csv").open() as file:
        whole = {row["id"] for row in csv.DictReader(file) if "fulltext" in row["subset"]}
    documents = load_corpus(data / "corpora/somesci/dev").documents
    return [outlined(read_plain_text(document), None, document.id) for document in documents], whole


def usage(args, data):
    zoner, (documents, whole) = MentionZoner.load(args.model), somesci_dev(data)
    rows = []
    for document in documents:
        software = tuple(m for m in document.mentions if m.label.endswith(("_Usage", "_Mention")))
        if software:
            methods = [s for s in zones_from_headings(document).sentences if s.zones == ("Methods",)]
            for mention in zoner.apply(replace(document, mentions=software, relations=())).mentions:
                zones = mention.attributes.get("zone", "").split(",")
                kept = {
                    "everything": True,
                    "Experiment": "Experiment" in zones,
                    "Experiment,Results": bool({"Experiment", "Results"}.intersection(zones)),
                    "under a Methods heading": any(s.start <= mention.start < s.end for s in methods),
                }
                rows.append((document.id in whole, mention.label.endswith("_Usage"), kept))
    for title, chosen in (("all dev documents", rows), ("full texts", [row for row in rows if row[0]])):
        used = np.array([is_used for _, is_used, _ in chosen])
        print(f"{title}: {used.sum()} Usage, {(~used).sum()} Mention")
        for rule in rows[0][2]:
            kept = np.array([rules[rule] for *_, rules in chosen])
            recall, leak = 100 * kept[used].mean(), 100 * kept[~used].mean()
            print(
                f"  keeping {rule}: {recall:.1f} % of Usage, {leak:.1f} % of Mention, "
                f"precision {100 * used[kept].mean():.1f}, balanced accuracy {(recall + 100 - leak) / 2:.1f}"
            )


def without_headings(document):
    """Return one paragraph of a paper's sentences, less its headings and any other short line with no full stop."""
    text, sentences = "", []
    for sentence in document.sentences:
        words = document.text[sentence.start : sentence.end]
        if sentence.zones != ("Heading",) and (len(words) > 120 or words[-1] in ".!?"):
            sentences.append(Sentence(len(text), len(text) + len(words), sentence.zones))
            text += f"{words} "
    return Document(document.id, text, sentences=tuple(sentences))


def methods(args, data):
    model, (documents, whole) = load_zones(args.model), somesci_dev(data)
    corpora = {
        "JATS and TEI samples": read_zone_corpus(data / "formats/jats", data / "formats/grobid-tei").documents,
        "SoMeSci dev full texts": [zones_from_headings(document) for document in documents if document.id in whole],
    }
    for name, papers in corpora.items():
        papers = [paper for paper in papers if any(sentence.zones == ("Methods",) for sentence in paper.sentences)]
        cells = Counter(
            (gold.zones == ("Methods",), "Experiment" in found.zones)
            for paper in map(without_headings, papers)
            for gold, found in zip(paper.sentences, model.predict(paper).sentences, strict=True)
            if gold.zones
        )
        hits, gold = cells[True, True], cells[True, True] + cells[True, False]
        predicted = hits + cells[False, True]
        print(
            f"{name}: {len(papers)} papers, {cells.total():,} sentences, {gold:,} in methods; "
            f"precision {100 * hits / predicted:.1f}, recall {100 * hits / gold:.1f}, "
            f"F1 {200 * hits / (gold + predicted):.1f}",
            flush=True,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(required=True)
    for run in (usage, methods, ablation):
        command = commands.add_parser(run.__name__)
        command.set_defaults(run=run)
        if run is ablation:
            command.add_argument("work", type=Path, help="a folder for word vectors, which later runs reuse")
            command.add_argument("--encoder", default="google-bert/bert-base-uncased")
            command.add_argument("--seeds", type=int, default=2)
        else:
            command.add_argument("model", type=Path, help="a zone model trained on MuLMS")
    args = parser.parse_args()
    args.run(args, Path(os.environ["KBNER_DATA"]))


if __name__ == "__main__":
    main()
