"""Real worker processes: local ones, and a Dask cluster's on loopback."""

import json
import logging
import os
import socket
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import pytest

import kbner
from kbner.corpus import batches
from kbner.corpus.inputs import Inputs
from kbner.corpus.shard_index import Share
from kbner.pipeline.extraction.dispatch import Extraction
from kbner.pipeline.extraction.job import Job
from kbner.pipeline.workers.errands import Crashed, WorkersLost
from kbner.pipeline.workers.pool import open_workers
from kbner.progress import log
from tests import tiny

ON_LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


class Cluster:
    def __init__(self, folder):
        pytest.importorskip("distributed")
        self.folder, self.file, self.processes = folder, folder / "scheduler.json", []
        self.scheduler = self._start("scheduler", "--port", "0")
        wait_until(lambda: self.file.exists() and self.file.read_text().endswith("}"))
        self.address = json.loads(self.file.read_text())["address"]

    def add_worker(self):
        return self._start("worker", "--nthreads", "1", "--no-nanny", "--local-directory", self.folder)

    def _start(self, role, *options):
        command = [sys.executable, "-m", f"distributed.cli.dask_{role}", "--scheduler-file", self.file, *ON_LOOPBACK]
        environment = os.environ | {"DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES": "1"}
        process = subprocess.Popen([*command, *options], cwd=self.folder, env=environment, stderr=subprocess.DEVNULL)
        self.processes.append(process)
        return process

    def close(self):
        for process in self.processes:
            process.kill()
            process.wait()


@pytest.fixture
def cluster(tmp_path_factory):
    started = Cluster(tmp_path_factory.mktemp("cluster"))
    yield started
    started.close()


def wait_until(condition):
    deadline = time.monotonic() + 180
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def write_papers(count):
    Path("papers").mkdir()
    for document in tiny.toy_documents(count, length=4):
        Path(f"papers/{document.id}.txt").write_text(document.text)
    Path("papers/bad.txt").write_bytes(b"\xff")


def test_local_workers_give_the_same_output_and_notices(cli, toy_model):
    write_papers(12)
    tiny.write_jsonl(Path("papers/more.jsonl"), tiny.toy_documents(20)[12:])
    alone = cli("extract", toy_model, "papers")
    shared = cli("extract", toy_model, "papers", "--workers", 2)
    assert (shared.exit_code, shared.stdout) == (1, alone.stdout)
    assert shared.stderr == alone.stderr
    assert len(alone.stdout.splitlines()) == 20


def test_a_local_worker_has_one_thread_and_passes_on_warnings_and_errors(monkeypatch, caplog):
    monkeypatch.setenv("OMP_NUM_THREADS", "8")
    with open_workers(2) as workers:
        assert workers.submit(partial(os.getenv, "OMP_NUM_THREADS"))() == "1"
        for _ in range(2):
            workers.submit(partial(log.log, logging.WARNING, "Said by each."))()
        with pytest.raises(FileNotFoundError):
            workers.submit(partial(os.stat, "missing"))()
        workers.submit(partial(time.sleep, 600))  # leaving does not wait for it
    assert caplog.messages == ["Said by each."]


def test_a_document_that_kills_its_worker_is_found_and_skipped(toy_model, monkeypatch, caplog):
    monkeypatch.setattr(batches, "_FILES_PER_BATCH", (16,))
    write_papers(8)

    class Fragile:
        """A real process dies on one paper. The others are done here, so the model is loaded only once."""

        size = 2

        def submit(self, call):
            deadly = any(piece.id == "paper03" for piece in call.args[2])
            return workers.submit(partial(os._exit, 1)) if deadly else call

    inputs = Inputs(["papers"])
    with open_workers(2) as workers:
        found = list(Extraction(Job(str(toy_model)), Fragile()).results(inputs, Share(), None))
    assert [each.id for each in found] == [f"paper0{number}" for number in range(8) if number != 3]
    assert inputs.failures == 2 and caplog.text.count("paper03.txt kills every worker") == 1


def test_a_cluster_that_loses_a_worker_gives_every_document_once(cli, cluster, toy_model, toy_corpus, tiny_encoder):
    import distributed

    write_papers(200)
    victim, _ = cluster.add_worker(), cluster.add_worker()
    with distributed.Client(cluster.address) as client:
        client.wait_for_workers(2)
        command = ["kbner", "extract", toy_model, "papers", "--scheduler", cluster.address, "--out", "out"]
        with subprocess.Popen([sys.executable, "-m", *command], stderr=subprocess.PIPE, text=True) as run:
            wait_until(lambda: len(list(Path("out").glob("*.jsonl"))) >= 10 or run.poll() is not None)
            victim.kill()
            assert len(list(Path("out").glob("*.jsonl"))) < 190
            notices = run.communicate()[1]
        assert len(client.nthreads()) == 1
    assert run.returncode == 1 and notices.count("bad.txt") == 1
    assert cli("convert", "out").stdout == cli("extract", toy_model, "papers").stdout
    assert sum(len(file.read_text().splitlines()) for file in Path("out").glob("*.jsonl")) == 200

    # The survivor trains too, and so do the tasks of an array.
    Path("arms.toml").write_text("[arms.short]\nepochs = 4\n[arms.cautious]\nepochs = 4\nthreshold = 0.6")
    compare = partial(kbner.compare, toy_corpus, encoder=tiny_encoder, arms="arms.toml", folds=2, seeds=[1])
    assert compare("array", shard="1/2") is None
    by_array, by_cluster = compare("array", shard="2/2"), compare("spread", scheduler=str(cluster.file))
    assert [arm.figures for arm in by_cluster.arms] == [arm.figures for arm in by_array.arms]
    assert by_array.arms[0].figures["Overall"]["relaxed"].mean > 0


def test_a_deadly_call_and_a_dead_scheduler_are_told_apart(cluster, monkeypatch, caplog):
    import dask

    monkeypatch.setattr(logging.getLogger("distributed"), "handlers", [caplog.handler])
    monkeypatch.setattr("kbner.pipeline.workers.cluster._SECONDS_BETWEEN_COUNTS", 0.2)
    cluster.add_worker(), cluster.add_worker()
    with dask.config.set({"distributed.comm.timeouts.connect": "2s"}), open_workers(1, cluster.address) as workers:
        with pytest.raises(Crashed):
            workers.submit(partial(os._exit, 1))()
        wait = workers.submit(os.getpid)
        cluster.scheduler.kill()
        with pytest.raises(WorkersLost, match="has gone"):
            wait()
    assert [record for record in caplog.records if record.name.startswith("distributed")] == []


def test_an_address_where_no_scheduler_listens(cli, toy_model):
    dask = pytest.importorskip("dask")
    with socket.socket() as held, dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}):
        held.bind(("127.0.0.1", 0))
        result = cli("extract", toy_model, "-", "--scheduler", f"tcp://127.0.0.1:{held.getsockname()[1]}", input="A")
    assert result.exit_code == 1 and result.stderr.startswith("Error: No Dask scheduler answers")
    assert len(result.stderr.splitlines()) == 1
