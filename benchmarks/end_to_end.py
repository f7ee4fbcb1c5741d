"""The whole job on real data, through the command line: harvest, extend-vocab, train, extract and evaluate.

    KBNER_DATA=... python benchmarks/end_to_end.py WORK_FOLDER

Training is scored on BioToFlow's four fixed folds. Steps that have finished in WORK_FOLDER are not run again.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import fmean

from replay import replay

BERT = "google-bert/bert-base-uncased"
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
FOLDS = range(4)


def kbner(name, *arguments):
    """Run a command once, and return its output, wall seconds and peak megabytes."""
    record = Path(f"{name}.step.json")
    if not record.exists():
        started = time.perf_counter()
        process = subprocess.Popen([sys.executable, "-m", "kbner", "-q", *map(str, arguments)], stdout=subprocess.PIPE)
        output = process.stdout.read().decode()
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise SystemExit(f"kbner {arguments[0]} failed.")
        record.write_text(json.dumps([output, time.perf_counter() - started, usage.ru_maxrss / 1024]))
    return json.loads(record.read_text())


def link_folds(corpus):
    for fold in FOLDS:
        for position, annotations in enumerate(sorted(corpus.glob("*.ann"))):
            folder = Path(f"fold{fold}", "held" if position % len(FOLDS) == fold else "rest")
            folder.mkdir(parents=True, exist_ok=True)
            for file in (annotations, annotations.with_suffix(".txt")):
                if not (folder / file.name).exists():
                    (folder / file.name).symlink_to(file)


def extend(name, db, encoder):
    output, seconds, megabytes = kbner(name, "extend-vocab", "--db", db, "--encoder", encoder, "--out", name, "--json")
    report, cost = json.loads(output), f"{seconds:.1f} s, {megabytes:.0f} MB"
    print(f"extend-vocab, {encoder}: {report['added']:,} of {report['names']:,} names, {cost}")


def scored(name, fold, *options):
    gold = f"fold{fold}/held"
    kbner(
        f"{name}-found", "extract", name.partition("+")[0], gold, *options, "--format", "brat", "--out", f"{name}-found"
    )
    return json.loads(kbner(f"{name}-scores", "evaluate", gold, f"{name}-found", "--json")[0])


def train(title, name, folds, *options):
    seconds, results = [], []
    for fold in folds:
        model = f"{name}{fold}"
        seconds.append(kbner(model, "train", f"fold{fold}/rest", "--db", "kb.db", *options, "--out", model)[1])
        results.append(scored(model, fold))
    print(f"{title}: at most {max(seconds):.0f} s a fold")
    show("strict F1", [result["strict"]["Overall"] for result in results])
    for label in ("Overall", "Tool"):
        show(f"relaxed F1, {label}", [result["relaxed"][label] for result in results])
    return results


def show(title, rows):
    print(
        f"  {title}: {fmean(row['f1'] for row in rows):.1f} ({', '.join(str(row['f1']) for row in rows)})", flush=True
    )


def main(work):
    data = Path(os.environ["KBNER_DATA"]).resolve()
    work.mkdir(exist_ok=True)
    os.chdir(work)
    link_folds(data / "corpora" / "biotoflow")

    with replay(data) as urls:
        seconds = kbner("harvest", "harvest", "--db", "kb.db", *(f"--url={key}={url}" for key, url in urls.items()))[1]
    names = kbner("names", "kb", "export", "--db", "kb.db")[0].splitlines()
    print(f"harvest: {len(names):,} names, {seconds:.0f} s")

    extend("extended-bert", "kb.db", BERT)
    extend("extended-minilm", "kb.db", MINILM)
    # The replay holds fewer names than the speed target speaks of, so this step alone gets made-up ones too.
    Path("more.txt").write_text("\n".join(names + [f"{name}-ng" for name in names[::3]]), encoding="utf-8")
    kbner("more", "kb", "import", "more.txt", "--db", "more.db")
    extend("extended-more", "more.db", BERT)

    results = train("frozen BERT-base", "plain", FOLDS, "--encoder", BERT)
    given = [scored(f"plain{fold}+gold", fold, "--keep-mentions") for fold in FOLDS]
    for title, source in (("from raw text", results), ("given gold mentions", given)):
        for label in ("Overall", "VersionOf"):
            show(f"relations {title}, {label}", [result["relations"]["relaxed"][label] for result in source])
    train("frozen BERT-base, extended", "extended", FOLDS, "--encoder", "extended-bert", "--relations", "none")
    train("fine-tuned MiniLM, extended, fold 0", "tuned", [0], "--encoder", "extended-minilm", "--finetune")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
