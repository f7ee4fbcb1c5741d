import csv
import json
import re
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

import kbner
from kbner.corpus.dataset import Corpus
from kbner.pipeline.comparison import protocol
from kbner.pipeline.comparison.bench import Bench, without_test_names
from kbner.pipeline.sources import snapshot_of
from tests import tiny

ARMS = """
[defaults]
epochs = 6
[arms.plain]
match_features = false
[arms."=known <b>$x_1$ & 100%"]
[arms.hidden]
hide_test_names = "always"
[arms.restored]
hide_test_names = "training"
[arms.both]
vote = ["plain", "=known <b>$x_1$ & 100%"]
[arms.cautious]
match_features = false
threshold = 0.99
"""


@pytest.fixture(scope="module")
def call(tmp_path_factory, tiny_encoder, toy_corpus, toy_db):
    folder = tmp_path_factory.mktemp("compare")
    (folder / "arms.toml").write_text(ARMS)
    return {
        "corpus": toy_corpus,
        "out": folder / "out",
        "encoder": tiny_encoder,
        "db": toy_db,
        "arms": folder / "arms.toml",
        "folds": 2,
    }


@pytest.fixture(scope="module")
def comparison(call):
    return kbner.compare(**call)


@pytest.fixture
def trained(monkeypatch):
    tasks, real = [], Bench.run
    monkeypatch.setattr(Bench, "run", lambda self, task: tasks.append(task) or real(self, task))
    return tasks


def query(folder, sql):
    with closing(sqlite3.connect(folder / "runs.db")) as connection:
        return connection.execute(sql).fetchall()


def test_a_run_scores_what_train_and_extract_would(call, comparison):
    documents = tiny.toy_documents()
    corpus = tiny.write_jsonl(Path("train.jsonl"), documents[1::2])
    model = kbner.train(corpus, "model", encoder=call["encoder"], match_features=False, epochs=6, seed=1)
    gold = tiny.write_jsonl(Path("gold.jsonl"), documents[::2])
    overall = kbner.evaluate(gold, tiny.write_jsonl(Path("found.jsonl"), map(model.extract, documents[::2]))).overall
    [stored] = query(
        call["out"],
        "SELECT sum(gold), sum(predicted), sum(strict), sum(relaxed) FROM counts JOIN runs ON run = key "
        "WHERE arm = 'plain' AND fold = 0 AND seed = 1 AND training_documents = 6",
    )
    assert stored == pytest.approx((overall.gold, overall.predicted, overall.strict, overall.relaxed), abs=1)
    assert overall.relaxed > 0


def test_runs_are_never_repeated_even_under_other_names(call, comparison, trained):
    assert kbner.compare(**call) == comparison
    moved = shutil.copytree(call["encoder"], "moved")
    Path("renamed.toml").write_text(ARMS.replace("plain", "simple"))
    kbner.compare(**call | {"encoder": moved, "arms": "renamed.toml", "labels": ["Tool"]})
    assert not trained
    kbner.compare(**call | {"seeds": [1, 3], "only": ["hidden", "restored", "both"]})
    assert sorted(task.trial.seed for task in trained) == [3] * 6


def test_a_changed_corpus_is_trained_again(call, comparison, trained):
    documents = tiny.toy_documents()
    documents[0] = replace(documents[0], mentions=documents[0].mentions[:1], relations=())
    kbner.compare(**call | {"corpus": tiny.write_jsonl(Path("c.jsonl"), documents), "only": ["plain"], "seeds": [1]})
    assert len(trained) == 2


def test_the_figures_are_consistent(comparison):
    arms = {arm.name: arm for arm in comparison.arms}
    plain, cautious = (arms[name].figures["Overall"]["relaxed"] for name in ("plain", "cautious"))
    assert cautious.difference.mean == pytest.approx(cautious.mean - plain.mean)
    assert comparison.verdict()[-2].startswith("“cautious” is worse than “plain”")
    assert sum(figure.gold for figure in arms["plain"].novelty.values()) == comparison.gold["Overall"]


def test_the_reports_keep_names_as_text(call, comparison):
    kbner.compare(**call)
    page = (call["out"] / "report.html").read_text()
    assert "=known &lt;b&gt;$x_1$ &amp; 100%" in page
    assert "<b>" not in page
    assert all(address.startswith("data:") for address in re.findall(r'(?:src|href)="([^"]*)"', page))
    assert '<mark class="missed">' in page
    with (call["out"] / "scores.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert "'=known <b>$x_1$ & 100%" in {row["arm"] for row in rows}
    assert float(rows[-1]["difference"]) < 0
    assert r"=known \textless{}b\textgreater{}\$x\_1\$ \& 100\%" in (call["out"] / "tables.tex").read_text()


def test_the_default_arms_through_the_command(cli, tiny_encoder, toy_corpus, toy_db, monkeypatch):
    monkeypatch.setattr("kbner.ner.schedule._FROZEN_LEAST_STEPS", 1)
    monkeypatch.setattr("kbner.ner.schedule._FINETUNING_LEAST_STEPS", 1)
    monkeypatch.setattr("kbner.ner.schedule._FINETUNING_EPOCHS", 1)
    test = tiny.write_jsonl(Path("test.jsonl"), tiny.toy_documents(3, seed=4))
    command = (
        "compare",
        toy_corpus,
        "--test",
        test,
        "--encoder",
        tiny_encoder,
        "--db",
        toy_db,
        "--seeds",
        1,
        "--out",
        "out",
    )
    planned = cli(*command, "--curve", 2, "--dry-run")
    assert "10 of 10 models are still to train. Expect about" in planned.stderr
    assert query(Path("out"), "SELECT count(*) FROM fits") == [(0,)]

    result = cli(*command, "--curve", 2, "--labels", "Tool, Version")
    assert "Overall F1 on Tool, Version" in result.stdout
    assert "Data" not in result.stdout
    assert re.search(r"“recommended” is [a-z ]+ “frozen”: [+-]", result.stdout.splitlines()[-2])
    arms = json.loads(Path("out", "results.json").read_text())["arms"]
    assert [list(arm["curve"]) for arm in arms] == [["2", "12"]] * 5
    settings = [json.loads(text) for (text,) in query(Path("out"), "SELECT settings FROM fits")]
    assert len({(s["encoder"], s["finetune"]) for s in settings if not s["match_features"]}) == 4


def test_hidden_names_are_the_test_documents_own(toy_db):
    trial = protocol.Trial(0, 1, (), (tiny.annotated("d", "[Tool trim-galore] and [Tool star]"),))
    matcher = without_test_names(snapshot_of(toy_db), trial).matcher
    assert [name for name in tiny.TOOLS if not matcher.candidates(name)] == ["STAR", "Trim Galore"]


def test_the_papers_protocol():
    documents = tuple(tiny.toy_documents(52, length=6))
    trials = protocol.paper_protocol(Corpus("c", documents), (), protocol.PAPER_SEEDS).trials
    assert {(len(trial.train), len(trial.test)) for trial in trials} == {(26, 13)}
    assert len({(trial.train, trial.seed) for trial in trials}) == 25
    assert len({trial.test for trial in trials}) == 1
    assert not any(set(trial.train) & set(trial.test) for trial in trials)

    own = tuple(frozenset(d.id for d in documents[start:39:3]) for start in range(3))
    trials = protocol.paper_protocol(Corpus("c", documents[:39], dev_sets=own), documents[39:], [1]).trials
    assert [{d.id for d in documents[:39]} - {d.id for d in trial.train} for trial in trials] == list(own)


def test_learning_curve_sets_are_nested():
    folds = protocol.cross_validation(Corpus("c", tuple(tiny.toy_documents())), 3, [1])
    for small, large, whole in zip(
        folds.with_fewer_documents(2), folds.with_fewer_documents(5), folds.trials, strict=True
    ):
        assert set(small.train) < set(large.train) < set(whole.train)


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("[arms.a]\nfine-tune = true", "Write finetune"),
        ("[arms.a]\nfinetune = 'yes'", "of type bool"),
        ("[arms.a]\nepochs = 0", "above 0"),
        ("[arms.a]\nvote = ['b']", "stand above it"),
        ("[arms.a]\ntransfer = 'silver'", "needs a corpus"),
        ("[arm.a]", r"\[arms.NAME\]"),
        ("[arms.a", "not TOML"),
    ],
)
def test_a_faulty_arms_file(call, text, says):
    Path("arms.toml").write_text(text)
    with pytest.raises(kbner.KbnerError, match=f"arms.toml.*{says}"):
        kbner.compare(**call | {"arms": "arms.toml", "out": "out"})
