"""CPU seconds and peak memory of the commands and of the Python and HTTP interfaces, on small and large input.

    KBNER_DATA=... python benchmarks/commands.py KB.db MODEL [WORD]...

Training, harvesting and bulk extraction have benchmarks of their own. WORDs choose the rows whose name has one.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import requests

DATA = Path(os.environ["KBNER_DATA"])
KBNER = [sys.executable, "-m", "kbner"]
SENTENCE = "Reads were mapped with Bowtie2 2.4.5 and variants called with GATK 4.2."
PAPER = DATA / "formats/jats/journal.pone.0278912.xml"
# Each command is run with the small and then the large value of what stands in braces.
SIZES = {
    "db": ("small.db", "large.db"),
    "names": ("small.csv", "large.csv"),
    "corpus": (DATA / "corpora/biotoflow", DATA / "corpora/somesci/train"),
    "papers": ("sentence.txt", DATA / "formats/jats"),
}
COMMANDS = (
    "--help",
    "schedule --cron --db {db}",
    "kb stats --db {db}",
    "kb search bowtie --db {db}",
    "kb search trimomatic --db {db}",
    "kb changes --since 9999d --db {db}",
    "kb export --db {db}",
    "kb export --format csv --db {db}",
    "kb import {names} --db out/new.db",
    "convert {corpus}",
    "convert {corpus} --out out/page.html",
    "evaluate {corpus} {corpus}",
    "prelabel {corpus} --db {db} --format jsonl",
    "prelabel {papers} --model model --format jsonl",
    "discover model {papers}",
    "check model {papers} --reference sentence.txt",
)


def prepare(db, model):
    shutil.copy(db, "large.db")
    Path("model").symlink_to(model)
    Path("sentence.txt").write_text(SENTENCE)
    shutil.copy(Path(__file__).resolve().parents[1] / "kbner/starter/names.csv", "small.csv")
    for arguments in ("kb import small.csv --db small.db", "kb export --db large.db --out large.csv"):
        subprocess.run([*KBNER, *arguments.split()], check=True, capture_output=True)


def measure(command):
    shutil.rmtree("out", ignore_errors=True)
    Path("out").mkdir()
    process = subprocess.Popen([*KBNER, *shlex.split(command)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    return f"{usage.ru_utime + usage.ru_stime:6.2f} s{usage.ru_maxrss / 1000:6.0f} MB{' (exit 1)' if status else ''}"


def time_commands(commands):
    for command in commands:
        runs = (command.format(**{k: shlex.quote(str(pair[n])) for k, pair in SIZES.items()}) for n in (0, 1))
        print(f"{command:50}", *map(measure, dict.fromkeys(runs)), flush=True)


def report(name, work, clock=time.process_time, times=1):
    began = clock()
    results = [work() for _ in range(times)]
    print(f"{name:50}{(clock() - began) / times:9.4f} s", flush=True)
    return results[0]


def time_python():
    import kbner
    from kbner.corpus.inputs import Inputs

    [paper] = Inputs([PAPER])
    model = report("Python: load", lambda: kbner.load("model"))
    report("Python: first sentence", lambda: model.extract(SENTENCE))
    report("Python: a sentence", lambda: model.extract(SENTENCE), times=50)
    report(f"Python: a paper of {len(paper.text.split()):,} words", lambda: model.extract(paper))
    with kbner.KnowledgeBase("large.db") as knowledge_base:
        report("Python: KnowledgeBase.search", lambda: knowledge_base.search("bowtie"), times=5)
        report("Python: KnowledgeBase.names", knowledge_base.names)


def time_http():
    command = [*KBNER, "serve", "model", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:

        def clock():
            """The server's CPU seconds, as Linux counts them."""
            ticks = re.sub(r".*\) ", "", Path(f"/proc/{server.pid}/stat").read_text()).split()[11:13]
            return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")

        def post(path, **body):
            session.post(address + path, timeout=300, **body).raise_for_status()

        try:
            address, session = server.stdout.readline().strip(), requests.Session()
            session.trust_env = False
            post("extract", json={"text": SENTENCE})
            print(f"{'HTTP: start and first sentence':50}{clock():9.4f} s")
            report("HTTP: a sentence", lambda: post("extract", json={"text": SENTENCE}), clock, 50)
            report("HTTP: the same, by the wall", lambda: post("extract", json={"text": SENTENCE}), time.monotonic, 50)
            for path in ("extract-file", "view"):
                report(
                    f"HTTP: a paper to /{path}", lambda p=path: post(f"{p}?name=a.xml", data=PAPER.read_bytes()), clock
                )
        finally:
            server.terminate()


def main(db, model, *words):
    def chosen(name):
        return not words or any(word in name for word in words)

    db, model = Path(db).resolve(), Path(model).resolve()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        prepare(db, model)
        print(f"{'':50} {'small':>17} {'large':>17}")
        time_commands(filter(chosen, COMMANDS))
        for name, timing in (("HTTP", time_http), ("Python", time_python)):
            if chosen(name):
                timing()


if __name__ == "__main__":
    main(*sys.argv[1:])
