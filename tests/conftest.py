import os
from pathlib import Path

import pytest
from click.testing import CliRunner

import kbner
from kbner.cli import main
from tests import tiny

# Models this small gain nothing from threads, and test processes run side by side.
os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.fixture(autouse=True)
def _no_ambient_knowledge_base(monkeypatch, tmp_path):
    monkeypatch.delenv("KBNER_DB", raising=False)
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def _short_relation_training(monkeypatch):
    """Most tests train a model for some other purpose, and need not wait for good relations."""
    monkeypatch.setattr("kbner.relations.training._PAIR_EPOCHS", 1)


@pytest.fixture(scope="session")
def real_data():
    if not os.environ.get("KBNER_DATA"):
        pytest.skip("KBNER_DATA is not set")
    return Path(os.environ["KBNER_DATA"])


@pytest.fixture
def cli():
    """Run `kbner ARGS...` in this process. An unexpected exception fails the test."""

    def run(*args, input=None):
        return CliRunner().invoke(main, [str(arg) for arg in args], input=input, catch_exceptions=False)

    return run


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    return tiny.write_encoder(tmp_path_factory.mktemp("tiny") / "encoder")


@pytest.fixture(scope="session")
def toy_db(tmp_path_factory):
    return tiny.write_db(tmp_path_factory.mktemp("tiny") / "kb.db", tiny.TOOLS + tiny.ORDINARY_NAMES)


@pytest.fixture(scope="session")
def toy_corpus(tmp_path_factory):
    return tiny.write_jsonl(tmp_path_factory.mktemp("tiny") / "corpus.jsonl", tiny.toy_documents())


@pytest.fixture(scope="session")
def toy_model(tmp_path_factory, tiny_encoder, toy_db, toy_corpus):
    folder = tmp_path_factory.mktemp("tiny") / "model"
    kbner.train(toy_corpus, folder, db=toy_db, encoder=tiny_encoder, epochs=40, dropout=0.1, relation_epochs=10)
    return folder
