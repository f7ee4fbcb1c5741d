import json
import shutil
import subprocess
import sys
import time
from pathlib import Path
from zipfile import ZipFile

import pytest
from safetensors.torch import load_file

import kbner
from kbner.encoding import loop
from kbner.encoding.encoder import Encoder
from kbner.kb.store import KnowledgeBase
from kbner.ner import training
from tests import tiny


def weights(folder):
    return {file.relative_to(folder): file.read_bytes() for file in sorted(Path(folder).rglob("*.safetensors"))}


def interrupt_after(monkeypatch, steps):
    """Make training stop as Ctrl-C would, and return the list in which its steps are counted."""
    taken, real = [], training.path_loss

    def loss(*args):
        taken.append(None)
        if len(taken) == steps:
            raise KeyboardInterrupt
        return real(*args)

    monkeypatch.setattr(training, "path_loss", loss)
    monkeypatch.setattr(loop, "SECONDS_BETWEEN_CHECKPOINTS", 0)
    monkeypatch.setattr(loop, "_MAX_TIME_SHARE_OF_CHECKPOINTS", 1e9)
    return taken


@pytest.mark.parametrize("finetune", [False, True])
def test_a_seed_repeats_exactly_and_a_resumed_run_equals_an_unbroken_one(
    monkeypatch, tiny_encoder, toy_corpus, finetune
):
    settings = {"encoder": tiny_encoder, "finetune": finetune, "epochs": 3, "relation_epochs": 1, "seed": 7}
    whole = kbner.train(toy_corpus, "whole", **settings)
    kbner.train(toy_corpus, "other", **settings | {"seed": 8})
    taken = interrupt_after(monkeypatch, 7)
    with pytest.raises(KeyboardInterrupt):
        kbner.train(toy_corpus, "broken", **settings)
    with pytest.raises(kbner.KbnerError, match="has not finished"):
        kbner.load("broken")
    with pytest.raises(kbner.KbnerError, match="unfinished run that differs in: seed"):
        kbner.train(toy_corpus, "broken", **settings | {"seed": 8})
    resumed = kbner.train(toy_corpus, "broken", **settings)
    resumed_steps = len(taken) - 7
    kbner.train(toy_corpus, "counted", **settings)

    assert weights("broken") == weights("whole") != weights("other")
    assert resumed.card["scores"] == whole.card["scores"]
    assert resumed_steps == (len(taken) - 7 - resumed_steps) - 6
    assert not Path("broken", ".training").exists()


def test_a_killed_process_resumes_to_the_same_weights(tiny_encoder, toy_corpus):
    program = (
        "import sys, kbner; from kbner.encoding import loop; loop.SECONDS_BETWEEN_CHECKPOINTS = 0;"
        "kbner.train(sys.argv[1], 'killed', encoder=sys.argv[2], epochs=20, relation_epochs=1)"
    )
    with subprocess.Popen([sys.executable, "-c", program, toy_corpus, tiny_encoder]) as process:
        while process.poll() is None and not list(Path().glob("killed/.training/*.safetensors")):
            time.sleep(0.01)
        process.kill()
    assert not Path("killed", "kbner.json").exists()
    for folder in ("killed", "whole"):
        kbner.train(toy_corpus, folder, encoder=tiny_encoder, epochs=20, relation_epochs=1)
    assert weights("killed") == weights("whole")


def test_a_frozen_encoder_reads_each_window_once(monkeypatch, tiny_encoder, toy_corpus):
    read, real = [], Encoder.word_vectors
    monkeypatch.setattr(Encoder, "word_vectors", lambda self, batch: read.extend(batch) or real(self, batch))
    kbner.train(toy_corpus, "model", encoder=tiny_encoder, epochs=6)
    assert len(read) == len({(window.ids.tobytes(), window.first_pieces.tobytes()) for window in read}) > 12


@pytest.mark.parametrize("family", ["bert", "roberta", "modernbert"])
def test_nested_doubled_and_hyphenated_labels_are_all_learnt(tmp_path, family):
    sentences = [
        "See [Biblio the [WorkflowName {Tool}] paper] here.",
        "It is [Cell-Line+Sample cells] again.",
        "Then [Part stored [Part twice] nothing] else.",
        "Nothing changed.",
    ]
    corpus = tiny.write_jsonl(tmp_path / "c.jsonl", tiny.toy_documents(8, sentences=sentences, tools=["BWA", "STAR"]))
    encoder = tiny.write_encoder(tmp_path / "encoder", family)
    model = kbner.train(corpus, "model", encoder=encoder, finetune=family != "bert", steps=150, dropout=0.0, holdout=0)
    [gold] = tiny.toy_documents(1, seed=5, sentences=sentences, tools=["BWA", "STAR"])
    assert {"Biblio", "Cell-Line", "Part"} <= {mention.label for mention in gold.mentions}
    assert sorted(tiny.found(kbner.load("model").extract(gold.text))) == sorted(tiny.found(gold))
    assert kbner.load("model").extract(gold.text) == model.extract(gold.text)


def test_the_folder_is_safetensors_and_json_with_a_card(toy_model, toy_db, tmp_path):
    files = {file for file in toy_model.rglob("*") if file.is_file()} - {toy_model / "names.zip"}
    assert {file.suffix for file in files} == {".safetensors", ".json", ".md"}
    with ZipFile(toy_model / "names.zip") as snapshot:
        assert {Path(name).suffix for name in snapshot.namelist()} == {".json", ".jsonl", ".txt"}
    card = (toy_model / "README.md").read_text()
    with KnowledgeBase(toy_db) as knowledge_base:
        assert knowledge_base.fingerprint() in card
    assert all(heading in card for heading in ("## Encoder", "## Settings", "| epochs | 40 |", "| Tool |"))
    assert not any(
        str(tmp_path.parent) in file.read_text() for file in toy_model.rglob("*") if file.suffix in (".json", ".md")
    )


def test_split_folders_are_honoured_and_scored(cli, tiny_encoder):
    documents = tiny.toy_documents(9)
    for name, part in (("train", documents[:6]), ("val", documents[5:7]), ("test", documents[7:])):
        tiny.write_jsonl(Path("corpus", name, "part.jsonl"), part)
    result = cli("train", "corpus", "--encoder", tiny_encoder, "--epochs", 2, "--out", "model", "--json")
    card = json.loads(result.stdout)
    assert card["corpora"][0]["documents"] + int(card["scores"]["dev"]["on"].split()[0]) == 7
    assert card["scores"]["test"]["strict"]["Overall"]["gold"] == sum(len(d.mentions) for d in documents[7:])
    assert "dev strict F1" in result.stderr


def test_dev_documents_are_taken_out_of_training(tiny_encoder, toy_corpus):
    dev = tiny.write_jsonl(Path("dev.jsonl"), tiny.toy_documents()[:3])
    card = kbner.train(toy_corpus, "model", encoder=tiny_encoder, dev=dev, epochs=1).card
    assert (card["corpora"][0]["documents"], card["scores"]["dev"]["on"]) == (9, "3 dev documents")


def test_train_says_which_knowledge_base_it_uses(cli, tiny_encoder, toy_corpus, toy_db):
    def notices(*options):
        return cli("train", toy_corpus, "--encoder", tiny_encoder, "--epochs", 1, *options).stderr

    assert "Knowledge base: none" in notices("--out", "a")
    shutil.copy(toy_db, "kb.db")
    assert "Knowledge base: kb.db (12 names" in notices("--out", "b")
    assert "Knowledge base: none" in notices("--no-kb", "--out", "c")


@pytest.fixture
def other_corpus(tmp_path):
    """A corpus that calls tools "software", has tools of its own, and does not annotate Data or Version."""
    documents = [
        kbner.Document(
            d.id,
            d.text,
            tuple(kbner.Mention(m.id, "software", m.start, m.end, m.text) for m in d.mentions if m.label == "Tool"),
        )
        for d in tiny.toy_documents(24, seed=3, tools=["Prokka", "SPAdes"])
    ]
    (tmp_path / "map.toml").write_text('software = "Tool"\n')
    return tiny.write_jsonl(tmp_path / "other.jsonl", documents)


@pytest.mark.parametrize("transfer", ["converted", "silver", "encoder"])
def test_another_corpus_helps_without_unteaching_the_labels_it_lacks(
    cli, tiny_encoder, toy_corpus, other_corpus, transfer
):
    options = ("--label-map", f"{other_corpus}=map.toml", "--transfer", transfer, "--epochs", 30, "--dropout", 0.1)
    options += ("--no-adversarial",)
    assert cli("train", toy_corpus, other_corpus, "--encoder", tiny_encoder, *options, "--out", "model").exit_code == 0
    found = kbner.load("model").extract("The contigs were mapped with Prokka 0.39.")
    assert tiny.found(found) == [("Data", "contigs"), ("Tool", "Prokka"), ("Version", "0.39")]
    if transfer != "encoder":
        # Two thirds of the text is silent on these labels. Read as "none here", that would halve their scores.
        assert min(mention.score for mention in found.mentions if mention.label != "Tool") > 0.6
    name = "encoder.layer.0.output.dense.weight"
    before, after = (
        load_file(tiny_encoder / "model.safetensors")[f"bert.{name}"],
        load_file("model/encoder/model.safetensors")[name],
    )
    assert before.equal(after) == (transfer != "encoder")


def test_augmentation_adds_swapped_copies(monkeypatch, tiny_encoder, toy_corpus, toy_db):
    sizes, real = [], training.Training.__init__
    monkeypatch.setattr(
        training.Training,
        "__init__",
        lambda self, examples, *a, **k: sizes.append(len(examples)) or real(self, examples, *a, **k),
    )
    kbner.train(toy_corpus, "model", encoder=tiny_encoder, db=toy_db, augment=2, holdout=0, epochs=1)
    assert sizes == [36]


def test_an_ensemble_loads_like_any_model_and_keeps_each_encoder_once(
    cli, tiny_encoder, toy_corpus, toy_db, toy_model, tmp_path
):
    kbner.train(toy_corpus, "same", encoder=tiny_encoder, db=toy_db, seed=1, epochs=20, dropout=0.1)
    kbner.train(
        toy_corpus, "other", encoder=tiny.write_encoder(tmp_path / "roberta", "roberta"), epochs=20, dropout=0.1
    )
    assert cli("ensemble", toy_model, "same", "other", "--out", "vote").exit_code == 0
    assert sorted(folder.name for folder in Path("vote").glob("encoder*")) == ["encoder", "encoder-2"]
    text = "We used STAR 0.39 on the reads."
    members = [kbner.load(folder).extract(text).mentions[0].score for folder in (toy_model, "same", "other")]
    voted = kbner.load("vote").extract(text)
    assert tiny.found(voted) == [("Tool", "STAR"), ("Version", "0.39"), ("Data", "reads")]
    assert voted.mentions[0].score == pytest.approx(sum(members) / 3, abs=0.005)
