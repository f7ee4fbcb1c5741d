"""How `kbner extract` scales.

    python benchmarks/scale.py memory MODEL            # peak memory on 1,000 and 100,000 short documents
    python benchmarks/scale.py workers MODEL [PAPERS]  # 500 JATS papers in one process, then in two

Use a very small model for the first, or its weights hide everything else.
"""

import filecmp
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

# The command itself, and then what it and its workers used.
MEASURED = """
import json, resource, sys
from kbner.cli import main
main(sys.argv[1:], standalone_mode=False)
own, workers = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
print(json.dumps([own.ru_maxrss / 1024, own.ru_utime + own.ru_stime, workers.ru_utime + workers.ru_stime]))
"""


def extract(*arguments):
    """Return peak MB, the command's own CPU seconds, its workers', and seconds on the clock."""
    started = time.perf_counter()
    command = [sys.executable, "-c", MEASURED, "--quiet", "extract", *map(str, arguments)]
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE, env=os.environ | {"OMP_NUM_THREADS": "1"})
    return *json.loads(output.stdout), time.perf_counter() - started


def memory(folder, model):
    print("| Input | Documents | Peak MB | CPU seconds |\n|---|---|---|---|")
    for count in (1_000, 100_000):
        files, lines = folder / f"files-{count}", folder / f"lines-{count}.jsonl"
        files.mkdir()
        with lines.open("w") as file:
            for number in range(count):
                text = f"Sample {number} was mapped with STAR 2.7.10a."
                (files / f"PMC{number}.txt").write_text(text)
                print(json.dumps({"id": f"PMC{number}", "text": text}), file=file)
        for name, path in (("One folder of files", files), ("One JSONL file", lines)):
            out = folder / f"{path.stem}-out.jsonl"
            peak, seconds, _, _ = extract(model, path, "--out", out)
            with out.open("rb") as written:
                assert sum(1 for _ in written) == count
            print(f"| {name} | {count:,} | {peak:.0f} | {seconds:.1f} |", flush=True)


def workers(folder, model, count=500):
    papers = folder / "papers"
    papers.mkdir()
    originals = sorted(Path(os.environ["KBNER_DATA"], "formats", "jats").glob("*xml"))
    for number, original in enumerate(islice(cycle(originals), int(count))):
        shutil.copy(original, papers / f"paper{number}.xml")
    print("| Workers | Own CPU seconds | Workers' CPU seconds | Seconds on the clock |\n|---|---|---|---|")
    for size in (1, 2):
        _, own, others, clock = extract(model, papers, "--workers", size, "--out", folder / f"{size}.jsonl")
        print(f"| {size} | {own:.1f} | {others:.1f} | {clock:.1f} |", flush=True)
    assert filecmp.cmp(folder / "1.jsonl", folder / "2.jsonl", shallow=False)
    with (folder / "1.jsonl").open("rb") as lines:
        words = sum(len(json.loads(line)["text"].split()) for line in lines)
    print(f"\n{count} papers, {words:,} words. The two outputs are the same, byte for byte.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        {"memory": memory, "workers": workers}[sys.argv[1]](Path(scratch), *sys.argv[2:])
