"""The parts of the classifier, and how it is trained and scored."""

import shutil
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import numpy as np
import pytest
import torch

from kbner.encoding import loop
from kbner.encoding.device import Device
from kbner.encoding.encoder import Encoder
from kbner.encoding.words import split_words
from kbner.errors import UsageError
from kbner.evaluation.zones import score_zones
from kbner.pipeline.zones.model import load_zones
from kbner.pipeline.zones.train import train_zones
from kbner.zones.oversampling import ml_ros
from kbner.zones.sentence_vectors import SentenceWindows
from kbner.zones.training import ZoneDataset, _lessons
from tests.zones.papers import PARTS, SHARED, paper, zoned


def zones_of_shared_sentence(model):
    document = model.predict(paper(200))
    return [set(s.zones) for s in document.sentences if document.text[s.start : s.end] == SHARED]


def test_pooling_across_windows_matches_the_plain_way(tiny_encoder):
    encoder = Encoder.load(str(tiny_encoder), Device.choose("cpu", "fp32"))
    document = zoned(
        "a", [("We used STAR.", ()), ("reads and " * 60 + "contigs.", ()), ("\u200b", ()), ("Then R.", ())]
    )
    words = split_words(document.text)
    windows = encoder.windower.windows(words)
    vectors = torch.cat([v[w.core_in_window] for w, v in zip(windows, encoder.encode(windows), strict=True)])
    pooled = SentenceWindows(document, encoder, context=True).pool(1, 4, encoder.encode)
    for row in (0, 2):
        sentence = document.sentences[row + 1]
        own = vectors[slice(*words.covering(sentence.start, sentence.end))]
        torch.testing.assert_close(pooled[row], torch.cat([own.mean(0), own.amax(0), own[0]], -1))
    assert not pooled[1].any()


def test_reading_in_blocks_matches_reading_whole(zone_model, monkeypatch):
    classifier = load_zones(zone_model, precision="fp32").classifier
    document = zoned("long", [(line, ()) for seed in range(6) for line in paper(seed).text.splitlines()])
    whole = classifier.probabilities(document)
    monkeypatch.setattr("kbner.zones.classifier._BLOCK", 25)
    np.testing.assert_allclose(classifier.probabilities(document), whole, atol=0.02)


def test_ml_ros_clones_rare_labels_until_they_reach_the_mean_imbalance():
    labels = np.repeat(np.eye(4, dtype=bool), [100, 50, 4, 0], axis=0)
    clones = ml_ros(labels, 1.0, np.random.default_rng(0))
    # Imbalances of 1, 2 and 25 have a mean of 9.33, which 11 sentences come under.
    assert list((clones + 1) @ labels) == [100, 50, 11, 0]
    assert ml_ros(labels, 0.02, np.random.default_rng(0)).sum() == 3
    assert not ml_ros(labels, 0, np.random.default_rng(0)).any()


def test_a_dataset_teaches_only_its_own_zones_and_clones_weigh_more():
    document = zoned("a", [*[("One.", ["A"])] * 9, ("Two.", ["B"]), ("Three.", [])])
    dataset, outputs = ZoneDataset("d", [document], ["A", "B"]), [("main", z) for z in "ABC"] + [("other", "A")]
    targets, weights = _lessons(dataset, outputs, 0, np.random.default_rng(0))
    assert targets.sum(0).tolist() == [9, 1, 0, 0]
    assert weights[:10, :2].all()
    assert not weights[:, 2:].any()
    assert not weights[10].any()
    assert _lessons(dataset, outputs, 0.5, np.random.default_rng(0))[1][9, 0] == 2 * weights[9, 0]


def test_scores_by_hand():
    gold = zoned("a", [("1.", ["A", "B"]), ("2.", ["A"]), ("3.", ["A", "Unscored"]), ("4.", ["Unscored"])])
    predicted = zoned("a", [("1.", ["A"]), ("2.", ["A", "C"]), ("3.", ["A"]), ("4.", ["B"])])
    scores = score_zones([(gold, predicted)], ["A", "B", "C", "Absent"]).to_json()
    assert (scores["micro_f1"], scores["macro_f1"], scores["sentences"]) == (75.0, 33.3, 3)
    assert scores["labels"]["B"] == {"p": 0, "r": 0, "f1": 0, "gold": 1, "predicted": 0}


def test_context_tells_apart_what_one_sentence_cannot(zone_model, zone_corpus, tiny_encoder):
    assert zones_of_shared_sentence(load_zones(zone_model)) == [{"Background"}, {"Experiment"}, {"Results"}]
    alone = train_zones(zone_corpus, "alone", encoder=tiny_encoder, context=False, epochs=10)
    first, *others = zones_of_shared_sentence(alone)
    assert others == [first, first]
    assert alone.card["scores"]["dev"]["labels"]["Preparation"]["f1"] == 100


def test_papers_alone_train_a_model_that_needs_no_headings(tiny_encoder):
    for seed in range(8):
        Path(f"{seed}.txt").write_text(paper(seed).text)
    model = train_zones(sorted(Path().glob("*.txt")), "model", encoder=tiny_encoder, epochs=60)
    document = model.predict(paper(200, headings=False).text)
    assert [zones for zones, _ in groupby(s.zones for s in document.sentences)] == [(part,) for part in PARTS]


def test_gold_zones_do_not_reach_the_prediction(zone_model):
    model, document = load_zones(zone_model), paper(3)
    wrong = replace(document, sentences=tuple(replace(s, zones=("Heading",)) for s in document.sentences))
    assert model.predict(wrong) == model.predict(document) == model.predict(replace(document, sentences=()))


def test_finetuning_changes_the_encoder_and_the_folder_stands_alone(zone_corpus, tiny_encoder, zone_model):
    shutil.copytree(tiny_encoder, "encoder")
    trained = train_zones(zone_corpus, "model", encoder="encoder", finetune=True, epochs=3)
    shutil.rmtree("encoder")
    loaded = load_zones(Path("model").rename("moved"))
    assert trained.card["scores"]["dev"]["micro_f1"] > 80
    assert loaded.classifier.encoder.fingerprint() != load_zones(zone_model).classifier.encoder.fingerprint()
    np.testing.assert_array_equal(loaded.classifier.probabilities(paper(1)), trained.classifier.probabilities(paper(1)))
    assert {file.suffix for file in Path("moved").rglob("*.*")} == {".json", ".safetensors", ".md"}


@pytest.mark.parametrize("finetune", [False, True])
def test_an_interrupted_run_resumes_to_the_same_weights(finetune, zone_corpus, tiny_encoder, monkeypatch):
    def train(out, **changes):
        settings = {"finetune": finetune, "epochs": 1 if finetune else 3, "oversample": 0.2}
        train_zones(zone_corpus / "train.jsonl", out, encoder=tiny_encoder, **settings | changes)

    train("whole")
    save = loop._State.save

    def save_and_stop(state, path):
        save(state, path)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(loop, "SECONDS_BETWEEN_CHECKPOINTS", 0)
        patch.setattr(loop._State, "save", save_and_stop)
        train("broken")
    with pytest.raises(UsageError, match="has not finished"):
        load_zones("broken")
    with pytest.raises(UsageError, match="differs in: oversample"):
        train("broken", oversample=0.3)
    train("broken")
    assert Path("broken/head.safetensors").read_bytes() == Path("whole/head.safetensors").read_bytes()
