import os
from pathlib import Path

import pytest
from click.testing import CliRunner

from kbner.cli import main


@pytest.fixture(autouse=True)
def _no_ambient_knowledge_base(monkeypatch, tmp_path):
    monkeypatch.delenv("KBNER_DB", raising=False)
    monkeypatch.chdir(tmp_path)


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
