"""Batches, shards and reruns, in one process."""

import gzip
import json
import subprocess
import sys
from pathlib import Path

import pytest

from kbner.corpus import batches
from kbner.corpus.inputs import Inputs
from kbner.corpus.shard_index import Share
from kbner.pipeline.model import Model
from tests import tiny


@pytest.fixture(autouse=True)
def _several_papers_to_a_batch(monkeypatch):
    monkeypatch.setattr(batches, "_FILES_PER_BATCH", (4,))


@pytest.fixture
def papers():
    Path("papers").mkdir()
    documents = tiny.toy_documents(30, length=2)
    for document in documents[:20]:
        Path(f"papers/{document.id}.txt").write_text(document.text)
    tiny.write_jsonl(Path("papers/paper10-more.jsonl"), documents[20:])
    return "papers"


@pytest.fixture
def extracted(monkeypatch):
    """The ids that reach the model. It fails on the word poison."""
    ids, real = [], Model.extract_many

    def extract_many(model, documents, **options):
        documents = list(documents)
        if any("poison" in document.text for document in documents):
            raise IndexError("out of range\nand more")
        ids.extend(document.id for document in documents)
        return real(model, documents, **options)

    monkeypatch.setattr(Model, "extract_many", extract_many)
    return ids


def shard_lines():
    return sorted(line for file in Path("out").glob("*.jsonl") for line in file.read_text().splitlines())


@pytest.mark.parametrize("tasks", [1, 2, 5])
@pytest.mark.parametrize("annotated", [False, True])
def test_batches_read_as_the_plain_reader_does(papers, tasks, annotated, monkeypatch, caplog):
    monkeypatch.setattr(batches, "_COLLECTION_BYTES", 100)
    lines = '\ufeff{"text": "a"}\r\n\r\n{"text": \n[{"text": "b"}, {"text": "c"}]\n{"text": "d"}'
    Path("papers/a.jsonl").write_bytes(lines.encode())
    Path("papers/b.jsonl.gz").write_bytes(gzip.compress(lines.encode()))
    Path("papers/cut.jsonl.gz").write_bytes(gzip.compress(lines.encode())[:-9])
    Path("papers/c.json").write_text('[{"text": "e"}, {"text": "f"}]')
    Path("papers/empty.jsonl").write_text("\n")
    inputs = Inputs([papers], annotated=annotated)
    expected = list(inputs)
    assert [document.id for document in expected[:4]] == ["a-1", "a-3-1", "a-3-2", "a-4"]
    shares = [batch for n in range(tasks) for batch in batches.batches_of(inputs, Share(n + 1, tasks))]
    pieces = [piece for batch in sorted(shares, key=lambda batch: batch.position) for piece in batch.pieces]
    read = [item for piece in pieces for item in piece.read(None, annotated=annotated)]
    assert [item for item in read if not isinstance(item, Exception)] == expected
    assert [f"Skipped: {item}" for item in read if isinstance(item, Exception)] == caplog.messages


def test_an_array_of_tasks_gives_what_one_process_does(cli, toy_model, papers, extracted):
    whole = cli("extract", toy_model, papers).stdout
    extracted.clear()
    for number in (0, 1):
        assert cli("extract", toy_model, papers, "--shard", f"{number}/3", "--out", "out").exit_code == 0
    early = cli("convert", "out")
    assert (early.exit_code, early.stdout) == (1, "") and "--shard I/3, for I in 2." in early.stderr
    assert "shards are complete" in cli("extract", toy_model, papers, "--shard", "2/3", "--out", "out").stderr
    assert len(extracted) == len(set(extracted)) == 30
    assert cli("convert", "out").stdout == whole
    assert shard_lines() == sorted(whole.splitlines())
    for name in ("csv", "html"):
        cli("extract", toy_model, papers, "--out", f"direct.{name}")
        cli("convert", "out", "--out", f"converted.{name}")
        assert Path(f"converted.{name}").read_bytes() == Path(f"direct.{name}").read_bytes()


def test_a_rerun_does_only_what_is_missing(cli, toy_model, papers, extracted):
    command = ("extract", toy_model, papers, "--format", "shards", "--out", "out")
    cli(*command)
    lost = max(Path("out").glob("*.jsonl"), key=lambda file: file.stat().st_size)
    ids = [json.loads(line)["id"] for line in lost.read_text().splitlines()]
    lost.unlink()
    assert "lacks some shards" in cli("convert", "out").stderr
    extracted.clear()
    cli(*command)
    assert extracted == ids

    extracted.clear()
    Path("papers/paper00a.txt").write_text("We used BWA.")
    Path("papers/paper19.txt").write_text("We used STAR.")
    for number in (1, 2):
        cli(*command, "--shard", f"{number}/2")
    assert {"paper00a", "paper19"} <= set(extracted) and len(extracted) < 16
    assert shard_lines() == sorted(cli("extract", toy_model, papers).stdout.splitlines())

    lost = next(Path("out").glob("*.jsonl"))
    lost.write_bytes(lost.read_bytes()[:-5])
    assert "was damaged" in cli(*command).stderr
    assert cli(*command).exit_code == 0 and len(shard_lines()) == 31


def test_bad_documents_are_named_once_and_only_they_are_tried_again(cli, toy_model, papers, extracted, monkeypatch):
    Path("papers/paper03.txt").write_bytes(b"\xff")
    Path("papers/paper05.txt").write_text("We used poison.")
    Path("papers/z.jsonl").write_text('{"id": "paper01", "text": "Again."}\n{"text": "New."}\n')
    command = ("extract", toy_model, papers, "--format", "shards", "--out", "out")
    for _ in range(2):
        extracted.clear()
        result = cli(*command)
        assert result.exit_code == 1 and len(shard_lines()) == 29
        for complaint in ("paper03.txt is not UTF-8", "paper05.txt: The model failed (IndexError", "z.jsonl repeats"):
            assert result.stderr.count(complaint) == 1
    assert extracted == ["paper01"]
    assert "lacks 3 documents" in cli("convert", "out").stderr


def test_a_model_that_fails_on_everything_stops_the_run(cli, toy_model, extracted):
    Path("all.jsonl").write_text('{"text": "poison"}\n' * 500)
    result = cli("extract", toy_model, "all.jsonl")
    assert result.exit_code == 1 and "10 failures in a row" in result.stderr and len(result.stderr.splitlines()) < 12


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (["--shard", "4/3"], "3/8"),
        (["--shard", "0/0"], "3/8"),
        (["--format", "shards"], "Add --out"),
        (["--shard", "2/3", "--out", "all.jsonl"], "Every task would write"),
        (["--shard", "2/3", "--out", "papers"], "already holds other files"),
        (["--shard", "2/3", "--out", "out", "--threshold", "0.9"], "another model, knowledge base or settings"),
        (["--workers", "2", "--scheduler", "tcp://127.0.0.1:1"], "Give one"),
    ],
)
def test_wrong_calls_change_nothing(cli, toy_model, papers, options, complaint):
    cli("extract", toy_model, papers, "--shard", "1/3", "--out", "out")
    before = sorted(Path().rglob("*"))
    result = cli("extract", toy_model, papers, *options)
    assert result.exit_code == 2 and complaint in result.stderr
    assert sorted(Path().rglob("*")) == before


def test_each_task_may_write_a_file_of_its_own(cli, toy_model, papers):
    for number in (0, 1):
        cli("extract", toy_model, papers, "--shard", f"{number}/2", "--out", f"part-{number}.jsonl")
    assert len(list(Inputs(["part-0.jsonl", "part-1.jsonl"]))) == 30


def test_handing_out_work_imports_nothing_heavy():
    program = "import sys, kbner.pipeline.extraction.run; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", program], check=True, capture_output=True, text=True).stdout
    assert not {"torch", "transformers", "jinja2", "sqlite_utils", "requests", "distributed"} & set(modules.split())
