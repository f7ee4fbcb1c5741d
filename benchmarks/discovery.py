"""Measures `discover`, `prelabel` and `check` on BioToFlow's four fixed folds.

    KBNER_DATA=... python benchmarks/discovery.py KB.db WORK_FOLDER [discover] [prelabel] [check]

One small model is trained for each fold and kept in WORK_FOLDER. Each is measured on the articles that it has not seen.
"""

import os
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

import kbner
from kbner.commands.discover import DISCOVERY_THRESHOLD
from kbner.corpus.annotated import read_annotated
from kbner.corpus.inputs import Inputs
from kbner.kb.cleaning import loose_key
from kbner.kb.tool_index import without_generic_words
from kbner.pipeline.curation.check import check, read_papers, recorded_baseline
from kbner.pipeline.curation.discover import discover
from kbner.pipeline.curation.prelabel import ANY_KIND, ModelSuggester, NameSuggester
from kbner.pipeline.passages import cut

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
QUICK = {"readers": 1, "adversarial": False, "relations": "none"}
CORPORA = Path(os.environ["KBNER_DATA"], "corpora")
FOLDS = 4
TOP = 20


def folds(db, work):
    """Yield each fold's model, its training documents and its test documents."""
    pairs = sorted(read_annotated(CORPORA / "biotoflow"), key=lambda pair: pair[1].name)
    for fold in range(FOLDS):
        train = [pair for index, pair in enumerate(pairs) if index % FOLDS != fold]
        if not (work / f"fold{fold}" / "kbner.json").exists():
            kbner.train([file for _, file in train], work / f"fold{fold}", db=db, encoder=ENCODER, **QUICK)
        yield kbner.load(work / f"fold{fold}"), [d for d, _ in train], [d for d, _ in pairs[fold::FOLDS]]


def key(name):
    return loose_key(without_generic_words(name))


def names_in(documents, labels):
    return {key(m.text) for document in documents for m in document.mentions if m.label in labels}


def measure_discover(model, train, test):
    """Hide every test name that the knowledge base has, and see which come back."""
    gold = names_in(test, model.link_kinds)
    hidden = {key(m.text) for document in test for m in model.link(document).mentions if m.links}
    unseen = hidden - names_in(train, model.labels)
    blind = replace(model, snapshot=model.snapshot.without(lambda name: loose_key(name) in hidden, "hidden"))
    results = (blind.extract(document, threshold=DISCOVERY_THRESHOLD) for document in test)
    rows = [key(row.name) for row in discover(results, blind.snapshot, blind.link_kinds).found]
    return Counter(
        hidden=len(hidden),
        found=len(hidden & set(rows)),
        unseen=len(unseen),
        unseen_found=len(unseen & set(rows)),
        rows=len(rows),
        real=len(gold & set(rows)),
        top=len(rows[:TOP]),
        top_real=len(gold & set(rows[:TOP])),
    )


def spans_in(document, labels=None):
    return {(m.start, m.end, labels is None and m.label) for m in document.mentions if not labels or m.label in labels}


def measure_prelabel(model, train, test):
    """Score the knowledge base's suggestions, and count the model's mistakes in the passages that it puts first."""
    counts = Counter()
    by_names = NameSuggester(model.snapshot, {ANY_KIND: "Tool"})
    ranked = []
    for document in test:
        suggested, gold = spans_in(by_names.suggest(document), ["Tool"]), spans_in(document, model.link_kinds)
        counts.update(suggested=len(suggested), gold=len(gold), right=len(suggested & gold))
        for worth, passage in ModelSuggester(model).passages([document]):
            [truth] = cut(document, [tuple(map(int, passage.id.rpartition("_")[2].split("-")))])
            ranked.append((worth, len(spans_in(passage) ^ spans_in(truth)), len(passage.text)))
    ranked.sort(key=lambda item: -item[0])
    first = ranked[: len(ranked) // 5]
    for name, part in (("first", first), ("all", ranked)):
        counts.update({f"{name}_mistakes": sum(p[1] for p in part), f"{name}_text": sum(p[2] for p in part)})
    return counts


def measure_check(model, train, test):
    subsets = dict(line.split(",") for line in (CORPORA / "somesci" / "subsets.csv").read_text().split())
    methods = [f for f in sorted((CORPORA / "somesci" / "dev").glob("*.txt")) if subsets[f.stem] == "PLoS_methods"]
    batches = {
        "BioToFlow test fold": test,
        "PLoS methods sections": Inputs(methods[:10]),
        "wet-lab protocols": Inputs(sorted((CORPORA / "wlp").rglob("*.txt"))[:40]),
        "chemistry patents": Inputs(sorted((CORPORA / "chemu-sample").rglob("*.txt"))[:40]),
    }
    counts = Counter()
    for name, documents in batches.items():
        result = check(recorded_baseline(model), read_papers(model, documents))
        counts[name] += result.retraining_due
        figures = (
            f"{c.measure} {c.baseline.value:.2f} -> {c.now.value:.2f}, may drop {c.allowed_drop:.2f}, {c.verdict}"
            for c in result.comparisons
        )
        print(f"  {name}, {result.comparisons[0].now.names} names: {'; '.join(figures)}", flush=True)
    return counts


def main(db, work, *wanted):
    measures = {"discover": measure_discover, "prelabel": measure_prelabel, "check": measure_check}
    totals = {name: Counter() for name in wanted or measures}
    for fold in folds(db, Path(work)):
        for name, total in totals.items():
            total.update(measures[name](*fold))
    if c := totals.get("discover"):
        print(
            f"discover: {c['found']} of {c['hidden']} hidden names found ({c['found'] / c['hidden']:.1%}); of those in "
            f"no training article, {c['unseen_found']} of {c['unseen']} ({c['unseen_found'] / c['unseen']:.1%}). Real "
            f"names: {c['real'] / c['rows']:.1%} of {c['rows']} rows, {c['top_real'] / c['top']:.1%} of the first {TOP}"
        )
    if c := totals.get("prelabel"):
        print(
            f"prelabel, knowledge base alone: precision {c['right'] / c['suggested']:.1%}, recall "
            f"{c['right'] / c['gold']:.1%}. With a model, the first fifth of the passages holds "
            f"{c['first_mistakes'] / c['all_mistakes']:.1%} of its mistakes in {c['first_text'] / c['all_text']:.1%} "
            "of the text"
        )
    for name, fired in totals.get("check", {}).items():
        print(f"check, {name}: retraining due in {fired} of {FOLDS} folds")


if __name__ == "__main__":
    main(*sys.argv[1:])
