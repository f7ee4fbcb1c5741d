"""Each gets one line that says what to do, and nothing is written or overwritten."""

import json
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from kbner.kb.store import KnowledgeBase


def contents():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


@pytest.fixture
def refused(cli):
    def run(*args, says):
        before = contents()
        result = cli("--quiet", *args)
        assert result.exit_code in (1, 2)
        assert (result.stdout, len(result.stderr.splitlines())) == ("", 1)
        assert says in result.stderr
        assert contents() == before

    return run


@pytest.mark.parametrize(
    ("command", "says"),
    [
        ("train missing --encoder ENCODER --out out", "missing does not exist"),
        ("train empty --encoder ENCODER --out out", "empty holds no"),
        ("train unlabelled.jsonl --encoder ENCODER --out out", "no annotated mentions"),
        ("train CORPUS --encoder ENCODER --db missing.db --out out", "missing.db"),
        ("train CORPUS --encoder ENCODER --db empty.db --out out", "holds no names"),
        ("train CORPUS --encoder ENCODER --db DB --no-kb --out out", "contradict"),
        ("train CORPUS --encoder ENCODER --out full", "full already holds other files"),
        ("train CORPUS --encoder ENCODER --out full/notes.txt", "is a file"),
        ("train CORPUS --encoder ./missing --out out", "not a folder"),
        ("train CORPUS --encoder full --out out", "full cannot be loaded"),
        ("train CORPUS --encoder ENCODER --dev CORPUS --out out", "no annotated documents left"),
        ("train CORPUS --encoder ENCODER --window 4000 --out out", "Change --window"),
        ("train CORPUS --encoder ENCODER --epochs 0 --out out", "above 0"),
        (f"train CORPUS --encoder ENCODER --seed {2**64} --out out", "seed is"),
        (f"adapt CORPUS --encoder ENCODER --seed {2**64} --out out", "seed is"),
        ("train CORPUS --encoder ENCODER --device abacus --out out", "abacus cannot be used"),
        ("train CORPUS --encoder ENCODER --new-rows-only --out out", "kbner extend-vocab"),
        ("train CORPUS --encoder ENCODER --augment 1 --out out", "Give --db"),
        ("train CORPUS --encoder ENCODER --transfer silver --out out", "second corpus"),
        ("train CORPUS --encoder ENCODER --label-map other=softcite --out out", "not one of the corpora"),
        ("extend-vocab --db missing.db --encoder ENCODER --out out", "missing.db"),
        ("extend-vocab --db empty.db --encoder ENCODER --out out", "holds no names"),
        ("extend-vocab --db DB --encoder ENCODER --out full", "full already holds other files"),
        ("adapt --encoder ENCODER --out out", "too little text"),
        ("adapt CORPUS --encoder ENCODER --out full", "full already holds other files"),
        ("compare CORPUS --encoder ENCODER --out out", "need a knowledge base"),
        ("compare CORPUS --encoder ./missing --db DB --out out", "not a folder"),
        ("compare CORPUS --encoder ENCODER --db DB --out full", "full already holds other files"),
        ("compare CORPUS --encoder ENCODER --db DB --folds 9 --out out", "cannot make 9 folds"),
        ("compare CORPUS --encoder ENCODER --db DB --labels Tol --out out", "Choose from Data, Tool"),
        ("compare CORPUS --encoder ENCODER --db DB --curve 50 --out out", "from 1 to 9"),
        ("ensemble MODEL --out out", "at least two"),
        ("extract missing CORPUS", "missing does not exist"),
        ("extract MODEL missing.txt", "missing.txt does not exist"),
        ("extract ENCODER CORPUS", "not a kbner model"),
        ("extract MODEL CORPUS --db missing.db", "missing.db"),
        ("extract MODEL CORPUS --format brat", "--out"),
        ("extract MODEL CORPUS --format brat --out full", "full already holds other files"),
        ("extract MODEL CORPUS --out unlabelled.jsonl", "already exists"),
        ("extract MODEL CORPUS --roles deep.toml --out out.csv", "is not TOML"),
        ("compare CORPUS --encoder ENCODER --arms deep.toml --out out", "is not TOML"),
        ("evaluate CORPUS missing", "missing does not exist"),
        ("demo --out full", "full already holds other files"),
    ],
)
def test_a_bad_call(refused, command, says, tiny_encoder, toy_corpus, toy_db, toy_model):
    Path("empty").mkdir()
    Path("full").mkdir()
    Path("full", "notes.txt").write_text("Mine.")
    Path("unlabelled.jsonl").write_text('{"text": "We used STAR."}\n')
    Path("deep.toml").write_text("a = " + "[" * 5_000)
    KnowledgeBase("empty.db", create=True).close()
    paths = {"ENCODER": tiny_encoder, "CORPUS": toy_corpus, "DB": toy_db, "MODEL": toy_model}
    refused(*(paths.get(word, word) for word in command.split()), says=says)


@pytest.mark.parametrize(
    "damage", [Path.unlink, lambda file: file.write_bytes(file.read_bytes()[:40]), lambda file: file.write_text("[]")]
)
def test_a_model_with_any_file_damaged(refused, toy_model, toy_corpus, damage):
    for file in [*toy_model.rglob("*.json"), *toy_model.rglob("*.safetensors"), *toy_model.glob("*.zip")]:
        shutil.copytree(toy_model, "model", dirs_exist_ok=True)
        damage("model" / file.relative_to(toy_model))
        refused("extract", "model", toy_corpus, "--out", "out.jsonl", says="model")


def test_a_model_from_a_newer_kbner(refused, toy_model, toy_corpus):
    manifest = Path(shutil.copytree(toy_model, "model"), "kbner.json")
    manifest.write_text(json.dumps({"format_version": 99}))
    refused("extract", "model", toy_corpus, says="Upgrade kbner")


def test_the_default_encoder_when_it_cannot_be_downloaded(monkeypatch, tmp_path_factory, toy_db):
    asked = []

    class Refuse(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(403)

        do_HEAD = do_GET

    with HTTPServer(("127.0.0.1", 0), Refuse) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{hub.server_port}")
        monkeypatch.setenv("HF_HOME", str(tmp_path_factory.mktemp("hub")))
        command = [sys.executable, "-m", "kbner", "--quiet", "extend-vocab", "--db", toy_db, "--out", "out"]
        result = subprocess.run(command, capture_output=True, text=True)
        hub.shutdown()
    [line] = result.stderr.splitlines()
    assert any("scibert_scivocab_uncased" in path for path in asked)
    assert (result.returncode, contents()) == (1, {})
    assert "give --encoder a folder or another name" in line
