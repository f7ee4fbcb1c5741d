import json
from pathlib import Path

import numpy as np
import pytest
import torch

import kbner
from kbner.document import Document
from kbner.ner.chain import tag_probabilities
from kbner.ner.loss import soft_path_loss
from kbner.pipeline.distillation import choosing
from kbner.pipeline.distillation.choosing import Chooser, Passage, read_passages
from kbner.pipeline.distillation.variants import Variants
from tests import tiny


@pytest.fixture(scope="module")
def texts(tmp_path_factory):
    documents = [Document(d.id, d.text) for d in tiny.toy_documents(24, seed=5, length=8)]
    return tiny.write_jsonl(tmp_path_factory.mktemp("distil") / "texts.jsonl", documents)


def test_a_student_finds_its_teachers_mentions_relations_and_links(cli, toy_model, tiny_encoder, texts, monkeypatch):
    monkeypatch.setattr("kbner.relations.training._PAIR_EPOCHS", 3)
    monkeypatch.setattr("kbner.ner.student._MOST_PASSES", 14)
    Path("bad.txt").write_bytes(b"\xff")
    result = cli(
        "distil", toy_model, texts, "bad.txt", "--encoder", tiny_encoder, "--layers", 1, "--out", "s", "--json"
    )
    assert (result.exit_code, "bad.txt" in result.stderr) == (1, True)
    card = json.loads(result.stdout)
    assert card["scores"]["teacher"]["strict"]["Overall"]["f1"] > 90
    assert card["corpora"] == kbner.load(toy_model).card["corpora"]
    assert json.loads(Path("s/encoder/config.json").read_text())["num_hidden_layers"] == 1

    kbner.export("s", "fast", check=texts)
    found = kbner.load("fast").extract("We used STAR 0.39 on the reads.")
    assert tiny.found(found) == [("Tool", "STAR"), ("Version", "0.39"), ("Data", "reads")]
    assert [(r.type, r.head, r.tail) for r in found.relations] == [("VersionOf", "T2", "T1")]
    assert found.mentions[0].links[0].id == "STAR"


def test_an_exported_vote_can_teach_and_a_tiny_budget_cuts_the_work(toy_model, tiny_encoder, texts):
    kbner.ensemble([toy_model, toy_model], "vote")
    kbner.export("vote", "exported", check=texts, precision="fp32")
    student = kbner.distil("exported", texts, "student", encoder=tiny_encoder, minutes=1e-4)
    assert student.labels == ["Data", "Tool", "Version"]
    assert student.card["settings"]["steps"] == 12
    assert student.card["settings"]["labelled_characters"] < texts.stat().st_size


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [(["--minutes", 0], 2, "above 0"), (["--layers", 9], 2, "has 2 layers"), ([], 1, "Give more papers")],
)
def test_a_wrong_call_writes_nothing(cli, toy_model, tiny_encoder, arguments, code, message):
    result = cli("distil", toy_model, "-", "--encoder", tiny_encoder, "--out", "out", *arguments, input="We used BWA.")
    assert (result.exit_code, message in result.stderr, Path("out").exists()) == (code, True, False)


def test_the_soft_loss_is_least_at_the_teachers_scores():
    scores = torch.randn(1, 9, 2, 5, generator=torch.Generator().manual_seed(0), requires_grad=True)
    chances = tag_probabilities(scores[0].detach().numpy(), open_start=True, open_end=True)
    soft_path_loss(scores, torch.tensor(chances[None].copy()), torch.zeros(1, 9, 2, dtype=torch.bool)).backward()
    assert scores.grad.abs().max() < 1e-5


def test_a_small_source_is_sampled_like_a_large_one_and_shows_what_is_promising():
    passages = [Passage(1, n, "", f"mice were fed diet {n:03}") for n in range(200)]
    passages += [Passage(source, 0, "", f"we ran the pipeline {source}{n:02}") for source in (0, 1) for n in range(5)]
    chooser = Chooser(passages, np.random.default_rng(0))
    sample = chooser.sample(9.5 * len(passages[0].text))
    assert {200, 201, 202, 203, 204} <= set(sample)
    for index in sample.tolist():
        chooser.record(index, ["Tool"] * (index >= 200))
    assert set(chooser.most_promising(3.5 * len(passages[0].text))) <= {205, 206, 207, 208, 209}


def test_passages_leave_out_references_and_repeats_and_each_source_gets_its_share(monkeypatch, caplog):
    paper = Document("a", "We used BWA.\nSmith 2020.", skipped=((13, 24),))
    assert [passage.text for passage in read_passages([[paper, paper, Document("b", "\u200b")]])] == ["We used BWA."]
    monkeypatch.setattr(choosing, "MOST_CHARACTERS", 100)
    sources = [[Document(str(n), f"Text {source}{n:04}.") for n in range(99)] for source in range(2)]
    assert [passage.source for passage in read_passages(sources)] == [0] * 5 + [1] * 5
    assert "only 10 documents" in caplog.text


def test_a_variant_changes_a_name_alike_everywhere_and_nothing_else(toy_model):
    teacher = kbner.load(toy_model)
    document = teacher.extract("We used STAR. We used STAR.")
    variants = Variants(teacher, [document], seed=0)
    halves = [variants.text(document).removeprefix("We used ").removesuffix(".").split(". We used ") for _ in range(20)]
    assert all(first == second for first, second in halves)
    assert {"STAR"} < {first for first, _ in halves} <= {*tiny.TOOLS, *tiny.ORDINARY_NAMES}
