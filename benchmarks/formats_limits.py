"""Reads inputs that are very deep, long or repetitive, each in a process with capped memory and time.

    python benchmarks/formats_limits.py [WORD]

Every line should end in documents or a refusal. WORD chooses the cases whose name has it.
"""

import gzip
import json
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

MOST_BYTES = 3 * 10**9
MOST_SECONDS = 20
N = 200_000


def jats(body):
    return f"<article><body>{body}</body></article>"


def laughs():
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
    return f'<!DOCTYPE article [<!ENTITY e0 "ha">{entities}]>{jats("<p>&e10;</p>")}'


def bomb(start):
    """Gzip members may follow each other, so this is 4 GB when unpacked."""
    return gzip.compress(start) + gzip.compress(b"a" * 10**7) * 400


def concepts(count):
    mentions = "".join(f"1\t{2 * n}\t{2 * n + 1}\ta\tT\tD{n % 2}\n" for n in range(count))
    return f"1|t|{'a ' * count}\n1|a|\n{mentions}" + "1\tOn\tD0\tD1\n"


def many_concepts(count):
    mentions = "".join(f"1\t0\t1\ta\tT\tD{n}\n" for n in range(count))
    return f"1|t|a\n1|a|\n{mentions}" + "".join(f"1\tOn\tD{n}\tD0\n" for n in range(1, count))


CASES = {
    "deep.json": lambda: "[" * N,
    "deep.jsonl": lambda: '{"text":' * N,
    "deep.xml": lambda: jats("<sec>" * N + "</sec>" * N),
    "nearly-too-deep.xml": lambda: jats("<p>a" + "<math>" * 250 + "b" + "</math>" * 250 + "</p>"),
    "nearly-too-deep-rows.xml": lambda: jats("<tr>" * 250 + "b" + "</tr>" * 250),
    "nearly-too-deep-sections.xml": lambda: jats("<sec><title>a</title>" * 250 + "</sec>" * 250),
    "deep.md": lambda: "> " * N + "a\n\n" + "- " * N + "a\n\nb",
    "laughs.xml": laughs,
    "repeated-entity.xml": lambda: f'<!DOCTYPE article [<!ENTITY e "{"a" * N}">]>' + jats(f"<p>{'&e;' * N}</p>"),
    "entities.xml": lambda: '<!DOCTYPE article SYSTEM "a.dtd">' + jats(f"<p>{'&alpha; ' * N}</p>"),
    "titles.xml": lambda: jats(f"<sec>{'<title>a</title>' * N}</sec>"),
    "sections.xml": lambda: jats("<sec><title>Methods</title><p>a</p></sec>" * (N // 4)),
    "bomb.txt.gz": lambda: bomb(b""),
    "bomb.jsonl.gz": lambda: bomb(b'{"text": "'),
    "bomb.json.gz": lambda: bomb(b'{"text": "'),
    "bomb.xml.gz": lambda: bomb(b"<article>"),
    "bomb.conll.gz": lambda: bomb(b""),
    "tiny-elements.xml.gz": lambda: b"".join(
        [gzip.compress(b"<article><body>"), gzip.compress(b"<p/>" * 10**6) * 120, gzip.compress(b"</body></article>")]
    ),
    "tiny-values.json.gz": lambda: gzip.compress(b"[") + gzip.compress(b"{}," * 10**6) * 160 + gzip.compress(b"{}]"),
    "one-word.txt": lambda: "a" * 40_000_000,
    "spaces.txt": lambda: "a." + " " * N * 10,
    "stops.txt": lambda: "a." * N * 5,
    "headings.txt": lambda: "Methods\nReferences\n" * (N // 4),
    "heading-words.txt": lambda: ("Data " * 19 + "x\n") * (N // 10),
    "spaces.md": lambda: "---\na: b\ntitle:" + " " * N + "\n---\n# a" + " " * N + "b",
    "brackets.md": lambda: "[" * N + "a" + "](" * N,
    "stars.md": lambda: "*a **b " * (N // 4),
    "comments.md": lambda: "a <!--" * (N // 4),
    "tags.md": lambda: "<div>\n" + "<a " * N,
    "table.md": lambda: "|a" * 5000 + "\n" + "|-" * 5000 + "\n" + "a\n" * 5000,
    "spaces.conll": lambda: "# newdoc" + " " * N + "x\na O\n",
    "tokens.conll": lambda: "a I-T\n" * N * 2,
    "concepts.pubtator": lambda: concepts(N // 5),
    "relations.pubtator": lambda: many_concepts(N // 10),
    "long-number.pubtator": lambda: f"1|t|a\n1\t0\t{'9' * N}\ta\tT\n",
    "spaces.ann": lambda: "T1\tT 0" + " " * N + "x\nT2\tT " + "0 1;" * N,
    "fragments.ann": lambda: "T1\tT " + ";".join(["0 1"] * (N // 4)) + "\tb",
    "misquoted.ann": lambda: f"T1\tT 0 1\t{'a ' * (N // 2)}b",
    "whole-text.ann": lambda: "".join(f"T{n}\tT 0 {2 * N}\tb\n" for n in range(N // 10)),
    "whole-text.jsonl": lambda: json.dumps({"text": "a " * N, "label": [[0, 2 * N - 1, "T"]] * (N // 10)}),
    "names-deep.json": lambda: "[" * N,
    "names-long.txt": lambda: "a" * 40_000_000,
    "names-wide.csv": lambda: "name" + ",a" * N + "\n" + "b\n" * N,
    "names-spaces.txt": lambda: " " * N * 10 + "[" + " " * N * 10,
    "names-pattern.jsonl": lambda: json.dumps({"pattern": [{"LOWER": {"IN": ["a", "b"]}}] * N}),
    "names-address.csv": lambda: f"name,homepage\na,http://a{'/' * 100_000}b\n",
}


def cap():
    resource.setrlimit(resource.RLIMIT_AS, (MOST_BYTES, MOST_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (MOST_SECONDS, MOST_SECONDS))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def run(name, folder):
    content = CASES[name]()
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    if name.endswith(".ann"):
        (folder / name).with_suffix(".txt").write_text("a " * N)
    arguments = ["kb", "import", name] if name.startswith("names") else ["convert", name, "--out", "out.csv"]
    with (folder / "log").open("w+") as log:
        command = [sys.executable, "-m", "kbner", *arguments]
        process = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log, preexec_fn=cap)
        _, status, usage = os.wait4(process.pid, 0)
        log.seek(0)
        said = log.read(100_000)
    failed = os.WIFSIGNALED(status) or "Traceback" in said
    lines = [line for line in said.splitlines() if line.startswith("Skipped")] or said.splitlines() or [""]
    outcome = f"{'FAILED ' * failed}{lines[-1]:.110}"
    print(f"{name:30}{usage.ru_utime + usage.ru_stime:5.1f} s{usage.ru_maxrss / 1000:6.0f} MB  {outcome}", flush=True)
    return failed


def main(word=""):
    failures = 0
    for name in filter(lambda name: word in name, CASES):
        with tempfile.TemporaryDirectory() as folder:
            failures += run(name, Path(folder))
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
