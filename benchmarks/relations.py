"""Relation scores, given gold mentions and from raw text.

    python benchmarks/relations.py biotoflow|chemu-sample|somesci WORK --db kb.db [--encoder NAME...]

SoMeSci is scored on its dev folder; the others by cross-validation over four fixed folds. Needs KBNER_DATA.
"""

import argparse
import os
import time
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from kbner.corpus.dataset import Corpus, load_corpus
from kbner.encoding.device import Device
from kbner.evaluation.relations import score_relations
from kbner.evaluation.scores import MODES, score
from kbner.ner.habits import Habits
from kbner.pipeline.comparison.protocol import Trial, cross_validation
from kbner.pipeline.data import combine
from kbner.pipeline.fitting import Fitting, load_encoder
from kbner.pipeline.model import Model
from kbner.pipeline.recipe import Recipe
from kbner.pipeline.relation_fitting import fit_relaters
from kbner.pipeline.sources import snapshot_of


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus")
    parser.add_argument("work", type=Path, help="a folder for word vectors, which later runs reuse")
    parser.add_argument("--db")
    parser.add_argument("--encoder", nargs="+", default=["google-bert/bert-base-uncased"], help="several also vote")
    parser.add_argument("--method", default="pairs")
    parser.add_argument("--folds", default="0123", help="which folds to run")
    parser.add_argument("--gold-only", action="store_true", help="train no tagger")
    args = parser.parse_args()

    corpus = load_corpus(Path(os.environ["KBNER_DATA"], "corpora", args.corpus))
    folds = [trial for trial in cross_validation(corpus, 4, [1]).trials if str(trial.fold) in args.folds]
    recipes = [Recipe(encoder=name, relations=args.method, seed=1) for name in args.encoder]
    encoders, snapshot = [load_encoder(recipe, Device.choose()) for recipe in recipes], args.db and snapshot_of(args.db)
    results = defaultdict(list)
    for trial in [Trial(0, 1, corpus.train, corpus.dev)] if corpus.dev else folds:
        data = combine([Corpus(args.corpus, trial.train)], [], (), trial.test)
        models = {}
        for recipe, encoder in zip(recipes, encoders, strict=True):
            model = Model([], None, Habits())
            if not args.gold_only:
                model = Fitting(recipe, encoder, snapshot, args.work).run(data)
            started = time.process_time()
            models[recipe.encoder] = replace(model, relaters=fit_relaters(data, recipe, encoder, args.work))
            print(f"Fold {trial.fold}: relations took {time.process_time() - started:.0f} CPU seconds", flush=True)
        if len(members := list(models.values())) > 1:
            taggers, relaters = ([x for m in members for x in getattr(m, part)] for part in ("taggers", "relaters"))
            models["Vote"] = replace(members[0], taggers=taggers, relaters=relaters)
        for name, model in models.items():
            results[f"{name}, given gold mentions"].append([(each, model.relate(each)) for each in trial.test])
            if not args.gold_only:
                pairs = list(zip(trial.test, model.extract_many(trial.test), strict=True))
                results[f"{name}, from raw text"].append(pairs)
                results[f"{name}, mentions"].append(pairs)

    for name, by_fold in results.items():
        scorer = score if name.endswith(", mentions") else score_relations
        means = ", ".join(f"{mode} {fmean(scorer(p).overall.f1(mode) for p in by_fold):.1f}" for mode in MODES)
        pooled = scorer(pair for pairs in by_fold for pair in pairs).rows()
        print(f"{name}: mean F1 of the folds: {means}")
        print("  pooled, relaxed:", ", ".join(f"{label} {counts.f1('relaxed'):.1f}" for label, counts in pooled))


if __name__ == "__main__":
    main()
