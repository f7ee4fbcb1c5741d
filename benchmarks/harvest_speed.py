"""Times harvests, refreshes and searches against the replay of real records.

    KBNER_DATA=... python benchmarks/harvest_speed.py [names] [scaling] [binaries] [imports]

Each harvest is a `kbner harvest` process of its own, so its CPU time and memory leave out the server's.
"""

import json
import multiprocessing
import random
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from benchmarks.harvest_server import SHPC
from benchmarks.replay import real_registries
from kbner.kb.store import KnowledgeBase

# Started from a small process, because a child's peak memory begins at its parent's.
MEASURE = """
import resource, subprocess, sys
done = subprocess.run(sys.argv[1:])
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3))
sys.exit(done.returncode)
"""


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    megabytes: float

    def __str__(self):
        return f"{self.wall:.1f} s, {self.cpu:.1f} s CPU, {self.megabytes:.0f} MB"


def timed(*arguments):
    """Run a kbner command, and return its runs and what it cost."""
    command = [sys.executable, "-c", MEASURE, sys.executable, "-m", "kbner", "-q", *arguments, "--json"]
    began = time.perf_counter()
    summary, _, usage = subprocess.check_output(command, text=True).strip().rpartition("\n")
    return json.loads(summary)["runs"], Cost(time.perf_counter() - began, *map(float, usage.split()))


def timed_harvest(label, registries, db, *arguments):
    runs, cost = timed("harvest", f"--db={db}", *(f"--url={k}={url}" for k, url in registries.urls.items()), *arguments)
    requests, changed = sum(run["requests"] for run in runs), sum(run["added"] + run["updated"] for run in runs)
    print(f"{label}: {cost}, {requests:,} requests, {changed:,} entries", flush=True)
    return cost.cpu


def names(registries, folder):
    db = folder / "names.db"
    timed_harvest("four sources, no binaries", registries, db, "--no-binaries")
    timed_harvest("refresh, nothing changed", registries, db, "--no-binaries")
    now = datetime.now(UTC).isoformat().replace("+00:00", "Z")
    original = registries.tools
    registries.set_tools([{**t, "description": "Edited.", "lastUpdate": now} for t in original[:50]] + original[50:])
    timed_harvest("refresh, 50 tools edited", registries, db, "--no-binaries")
    registries.set_tools(original)


def scaling(registries, folder):
    with real_registries(one_in=10) as tenth:
        small = timed_harvest("a tenth of the records", tenth, folder / "tenth.db", "--no-binaries")
    large = timed_harvest("all of the records", registries, folder / "whole.db", "--no-binaries")
    print(f"ten times the records take {large / small:.1f} times the CPU time")


def binaries(registries, folder):
    db = folder / "binaries.db"
    registries.files[SHPC]()  # packed before the clock starts
    registries.latency, registries.most_at_once = 0.05, 0
    timed_harvest("Bioconda with binaries, 50 ms latency", registries, db, "bioconda")
    print(f"at most {registries.most_at_once} requests at once")
    registries.latency = 0
    timed_harvest("the other three, with binaries", registries, db, "biotools", "biocontainers", "bioweb")
    timed_harvest("refresh with binaries, nothing changed", registries, db)
    # In a fresh process, or the garbage collector would spend its time on the server's records.
    reader = multiprocessing.get_context("spawn").Process(target=reading, args=(db,))
    reader.start()
    reader.join()


def reading(db):
    with KnowledgeBase(db) as kb:
        stats = kb.stats()
        print(f"{stats.names:,} names, {stats.binaries:,} binaries, {stats.entries:,} entries, {stats.tools:,} tools")
        print(f"file: {db.stat().st_size / 1e6:.0f} MB")
        began = time.process_time()
        entries = list(kb.entries())
        print(f"reading every entry: {time.process_time() - began:.2f} s CPU")
        sample = random.Random(0).sample(entries, 200)
        del entries
        queries = {
            "names": [entry.name for entry in sample],
            "misspelt names": [entry.name[:2] + entry.name[3:] for entry in sample],
            "words": [" ".join(entry.description.split()[1:3]) or "the" for entry in sample],
        }
        for label, texts in queries.items():
            walls, cpus = zip(*(_timed_search(kb, text) for text in texts), strict=True)
            print(
                f"search, {label}: median {statistics.median(walls):.1f} ms, slowest {max(walls):.1f} ms "
                f"({max(cpus):.1f} ms CPU)"
            )


def imports(registries, folder):
    for rows in (10_000, 100_000):
        table = folder / f"{rows}.csv"
        table.write_text("name,kind,aliases\n" + "".join(f"gene{n},gene,G{n}|g-{n}\n" for n in range(rows)))
        _, cost = timed("kb", "import", table, f"--db={table}.db")
        print(f"import of {rows:,} rows: {cost}")


def _timed_search(kb, text):
    wall, cpu = time.perf_counter(), time.process_time()
    kb.search(text)
    return 1000 * (time.perf_counter() - wall), 1000 * (time.process_time() - cpu)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (names, scaling, binaries, imports)}
    with tempfile.TemporaryDirectory() as scratch, real_registries() as served:
        for name in sys.argv[1:] or parts:
            parts[name](served, Path(scratch))
