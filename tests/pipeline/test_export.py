import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

import kbner
from kbner.encoding.device import Device
from kbner.encoding.encoder import Encoder
from kbner.encoding.outliers import outliers_tamed
from kbner.encoding.words import split_words
from kbner.ner.tagger import vote
from kbner.pipeline.export import export
from tests import tiny

TEXTS = [
    "",
    "STAR",
    "We used STAR 0.39 on the reads. [SEP] naïve",
    *(d.text for d in tiny.toy_documents(2, length=150)),
]


@pytest.fixture(scope="module")
def exported(tmp_path_factory, toy_model, toy_corpus):
    folder = tmp_path_factory.mktemp("export") / "int8"
    assert export(toy_model, folder, check=toy_corpus).precision == "int8"
    return folder


def unscored(document):
    parts = {kind: [replace(x, score=None) for x in getattr(document, kind)] for kind in ("mentions", "relations")}
    return replace(document, **parts)


def test_int8_finds_the_same_mentions_relations_and_links(exported, toy_model):
    expected = list(kbner.load(toy_model, precision="fp32").extract_many(TEXTS))
    assert expected[-1].relations and any(mention.links for mention in expected[-1].mentions)
    assert list(map(unscored, kbner.load(exported).extract_many(TEXTS))) == list(map(unscored, expected))
    assert "int8" in (exported / "README.md").read_text()


@pytest.mark.parametrize("family", ["roberta", "modernbert"])
def test_fp32_graphs_of_a_vote_with_markers_compute_the_same(family, toy_corpus, toy_model):
    encoder = tiny.write_encoder(Path("encoder"), family, **({"local_attention": 8} if family == "modernbert" else {}))
    kbner.train(toy_corpus, "other", encoder=encoder, epochs=1, relations="markers", relation_epochs=1)
    kbner.ensemble([toy_model, "other"], "vote")
    export("vote", "out", check=toy_corpus, precision="fp32")
    models = [kbner.load(name, precision="fp32") for name in ("vote", "out")]
    for text in TEXTS:
        ours, theirs = (vote(model.taggers, split_words(text), "", model.snapshot)[1] for model in models)
        assert np.allclose(ours, theirs, atol=1e-4)
    ours, theirs = ([r.score for r in model.relate(tiny.toy_documents(1)[0]).relations] for model in models)
    assert ours and ours == pytest.approx(theirs, abs=0.002)


def test_an_exported_model_needs_no_torch(exported):
    Path("paper.txt").write_text(TEXTS[2])
    call = f"main(['extract', {str(exported)!r}, 'paper.txt'], standalone_mode=False)"
    program = f"import sys; from kbner.cli import main; {call}; print(*sys.modules)"
    record, modules = subprocess.run(
        [sys.executable, "-c", program], check=True, capture_output=True
    ).stdout.splitlines()
    assert json.loads(record)["relations"]
    assert not {b"torch", b"transformers", b"scipy", b"requests"} & set(modules.split())


def test_drift_keeps_fp32(cli, toy_model, toy_corpus, monkeypatch):
    import onnx

    def ruin(file):
        graph = onnx.load(file)
        for weights in graph.graph.initializer:
            weights.raw_data = bytes(len(weights.raw_data)) if len(weights.dims) == 2 else weights.raw_data
        onnx.save(graph, file)

    monkeypatch.setattr("kbner.pipeline.export.quantise", ruin)
    result = cli("export", toy_model, "--check", toy_corpus, "--out", "out", "--json")
    assert "keeps fp32" in result.stderr
    assert (json.loads(result.stdout)["precision"], json.loads(result.stdout)["drifted"]) == ("fp32", 0)
    assert tiny.found(kbner.load("out").extract("We used STAR.")) == [("Tool", "STAR")]


def test_int8_is_not_taken_unchecked(cli, toy_model):
    Path("short.txt").write_text("We used STAR.")
    result = cli("export", toy_model, "--check", "short.txt", "--out", "out")
    assert "too little" in result.stderr and "fp32" in result.stdout


def test_taming_outliers_changes_no_vector(tiny_encoder):
    encoder = Encoder.load(str(tiny_encoder), Device.choose("cpu", "fp32"))
    encoder.model.encoder.layer[0].intermediate.dense.bias.data[3] = 50
    windows = encoder.windower.windows(split_words(TEXTS[-1]))[:3]
    before, fingerprint = torch.cat(list(encoder.encode(windows))), encoder.fingerprint()
    with outliers_tamed(encoder, windows[:1]):
        assert torch.allclose(torch.cat(list(encoder.encode(windows))), before, atol=1e-4)
    assert encoder.fingerprint() == fingerprint


@pytest.mark.parametrize("file", ["encoder.forward.onnx", "relations.chances.onnx", "encoder/tokenizer.json"])
@pytest.mark.parametrize("harm", [Path.unlink, lambda file: file.write_bytes(file.read_bytes()[:200])])
def test_a_damaged_export_is_named(cli, exported, file, harm):
    harm(shutil.copytree(exported, Path("copy")) / file)
    result = cli("extract", "copy", "-", input="STAR")
    assert (result.exit_code, "is damaged" in result.stderr, file in result.stderr) == (1, True, True)


def test_what_an_export_cannot_do_is_refused(cli, exported, toy_model, toy_corpus):
    for call in (
        ["train", toy_corpus, "--encoder", exported, "--out", "out"],
        ["export", exported, "--out", "out"],
        ["ensemble", exported, toy_model, "--out", "out"],
        ["extract", exported, "-", "--device", "cuda"],
        ["extract", exported, "-", "--precision", "fp32"],
        ["export", toy_model, "--out", exported],
    ):
        assert cli(*call, input="STAR").exit_code == 2
    assert not Path("out").exists()
