"""kbner beside NLStruct 0.2.0 and the transformers pipeline, on the same text in the same run, with F1 by each speed.

    KBNER_DATA=... python benchmarks/speed.py WORK --db kb.db --nlstruct ENVIRONMENT/bin/python [--parts race ...]

Every system trains on 14 BioToFlow articles and reads the five of fold 0. Training takes about 80 CPU minutes, and
what is already in WORK is not trained again; every speed is measured afresh, on one thread. NLStruct's environment:

    pip install torch nlstruct==0.2.0 transformers==4.36.2 pytorch_lightning==2.2.5 'numpy<2' xxhash==3.4.1 \
        'setuptools==79.*' ipython
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

from end_to_end import BERT, link_folds

import kbner

HERE = Path(__file__).resolve().parent
DATA = Path(os.environ["KBNER_DATA"]).resolve()
KBNER = (sys.executable, "-m", "kbner", "-q")
ONE_THREAD = {"OMP_NUM_THREADS": "1", "RAYON_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
TRAINING, GOLD, RECORDS = "fold0/rest", "fold0/held", "held.jsonl"
# From the cheapest up, to find the first that reaches NLStruct's F1.
RECIPES = ("--readers 1 --no-adversarial", "--readers 2 --no-adversarial", "--readers 2", "")


def run(*command, threads=ONE_THREAD, cwd=None):
    """Return a command's output, CPU seconds and wall seconds."""
    started = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, env=os.environ | threads, cwd=cwd)
    output = process.stdout.read().decode()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"Failed: {' '.join(map(str, command))}")
    return output, usage.ru_utime + usage.ru_stime, time.perf_counter() - started


def train_peer(python, name, model, length):
    """Return the CPU seconds that its training took."""
    log = Path(name, "train.log")
    if not Path(name, model).exists():
        log.parent.mkdir(exist_ok=True)
        script = HERE / f"peer_{name}.py"
        log.write_text(run(python, script, "train", Path(TRAINING).resolve(), BERT, model, length, cwd=name)[0])
    return float(log.read_text().split()[-1])


def train_kbner(db):
    unlabelled = (TRAINING, DATA / "corpora/somesci/train", *sorted(DATA.glob("corpora/softcite/*.xml")))
    for out, command in {
        "teacher": ("train", TRAINING, "--db", db, "--encoder", BERT),
        "teacher-onnx": ("export", "teacher"),
        "student": ("distil", "teacher-onnx", *unlabelled),
        "student-onnx": ("export", "student"),
    }.items():
        if not Path(out, "kbner.json").exists():
            _, seconds, wall = run(*KBNER, *command, "--out", out, threads={})
            print(f"kbner {command[0]}: {wall:.0f} s, {seconds:.0f} CPU s", flush=True)


def f1(found):
    scores = kbner.evaluate(GOLD, found)
    relations = f"{scores.relations.overall.f1('relaxed'):.1f}" if scores.relations.overall.predicted else ""
    return scores.overall.f1("relaxed"), scores.overall.f1("strict"), relations


def words_in(records):
    return sum(len(json.loads(line)["text"].split()) for line in Path(records).read_text().splitlines())


def extraction(nlstruct):
    own = (sys.executable, HERE / "speed_kbner.py")
    systems = {
        "NLStruct": (nlstruct, HERE / "peer_nlstruct.py", "extract", "nlstruct/model.pt"),
        "transformers pipeline": (sys.executable, HERE / "peer_pipeline.py", "extract", "pipeline/model"),
        "kbner, BERT-base, fp32": (*own, "fp32", "teacher"),
        "kbner, BERT-base, default precision": (*own, "auto", "teacher"),
        "kbner, BERT-base, exported": (*own, "auto", "teacher-onnx"),
        "kbner, distilled, exported": (*own, "auto", "student-onnx"),
    }
    words, rates = words_in(RECORDS), []
    print(f"{words:,} words, with the model loaded.\n")
    print("| System | Words per CPU second | × NLStruct | × pipeline | F1 | Strict | Relations | Outside the encoder |")
    rows = []
    for name, command in systems.items():
        output = run(*command, RECORDS, found := f"{name}.jsonl")[0].split()
        rates.append(words / float(output[-1]))
        rows.append((name, *f1(found), f"{100 * float(output[-2]):.0f} %" if name.startswith("kbner") else ""))
    for rate, (name, relaxed, strict, relations, outside) in zip(rates, rows, strict=True):
        ratios = f"{rate / rates[0]:.1f} | {rate / rates[1]:.1f}"
        print(f"| {name} | {rate:,.0f} | {ratios} | {relaxed:.1f} | {strict:.1f} | {relations} | {outside} |")

    # Text that no step has seen, and enough of it that starting up is a fair part of the whole.
    output, seconds, _ = run(*KBNER, "extract", "student-onnx", DATA / "corpora/somesci/dev", DATA / "formats/jats")
    Path("whole.jsonl").write_text(output)
    rate = words_in("whole.jsonl") / seconds
    ratios = f"{rate / rates[0]:.0f} × NLStruct, {rate / rates[1]:.1f} × the pipeline"
    print(
        f"\nThe whole `kbner extract` process, distilled, on {words_in('whole.jsonl'):,} words: {rate:,.0f}, {ratios}"
    )
    for model in ("teacher-onnx", "student-onnx"):
        share = float(run(*own, "auto", model, DATA / "formats/jats", os.devnull)[0].split()[0])
        print(f"Outside the encoder on four whole papers, {model}: {100 * share:.0f} %")


def race(db, nlstruct_seconds):
    goal = f1("NLStruct.jsonl")[0]
    print(f"NLStruct trains to {goal:.1f} in {nlstruct_seconds:,.0f} CPU seconds.")
    for recipe in RECIPES:
        shutil.rmtree("racer", ignore_errors=True)
        options = ("--db", db, "--encoder", BERT, "--relations", "none", "--holdout", 0, *recipe.split())
        seconds = run(*KBNER, "train", TRAINING, *options, "--out", "racer")[1]
        Path("racer.jsonl").write_text(run(*KBNER, "extract", "racer", RECORDS)[0])
        reached = f1("racer.jsonl")[0]
        print(f"kbner train {recipe}: {reached:.1f} in {seconds:.0f}, {nlstruct_seconds / seconds:.0f} times as fast")
        if reached >= goal:
            return


def latency():
    Path("sentence.txt").write_text("Reads were mapped with STAR 2.7.10a.")
    for name, call in (("--help", ["--help"]), ("A first result", ["extract", "student-onnx", "sentence.txt"])):
        print(f"{name}: {median(run(*KBNER, *call)[2] for _ in range(5)):.2f} s")
    text = "\n".join(file.read_text() for file in sorted(DATA.glob("corpora/somesci/train/*.txt")))
    for size in (20_000, 200_000, 2_000_000):
        Path("long.jsonl").write_text(json.dumps({"id": "long", "text": text[:size]}) + "\n")
        output = run(sys.executable, HERE / "speed_kbner.py", "auto", "student-onnx", "long.jsonl", os.devnull)[0]
        print(f"One document of {words_in('long.jsonl'):,} words: {float(output.split()[-1]):.2f} CPU s")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("work", type=Path)
    parser.add_argument("--db", required=True, type=lambda text: Path(text).resolve())
    parser.add_argument("--nlstruct", required=True, type=lambda text: Path(text).absolute())
    parts = ["extraction", "race", "latency"]
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    args = parser.parse_args()
    args.work.mkdir(exist_ok=True)
    os.chdir(args.work)
    link_folds(DATA / "corpora" / "biotoflow")
    Path(RECORDS).write_text(run(*KBNER, "convert", GOLD, "--format", "jsonl")[0])
    train_kbner(args.db)
    train_peer(sys.executable, "pipeline", "model", 6)
    nlstruct_seconds = train_peer(args.nlstruct, "nlstruct", "model.pt", 1200)
    if "extraction" in args.parts:
        extraction(args.nlstruct)
    if "race" in args.parts:
        race(args.db, nlstruct_seconds)
    if "latency" in args.parts:
        latency()


if __name__ == "__main__":
    main()
