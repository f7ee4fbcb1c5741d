import itertools
import json
from dataclasses import replace
from pathlib import Path

import pytest

import kbner
from kbner.encoding.device import Device
from kbner.encoding.encoder import Encoder
from kbner.ner import tagger
from tests import tiny


@pytest.fixture(scope="module")
def model(toy_model):
    return kbner.load(toy_model)


def spans(document, label="Tool"):
    return [(mention.start, mention.end) for mention in document.mentions if mention.label == label]


@pytest.mark.parametrize(
    "filler", ["The cells were washed twice and stored. " * 430, "the cells were washed and " * 400]
)
def test_the_end_of_a_long_text_is_read(model, filler):
    assert spans(model.extract(f"{filler}We used STAR.")) == [(len(filler) + 8, len(filler) + 12)]


def test_a_name_is_whole_wherever_a_window_or_a_passage_ends(model, monkeypatch):
    monkeypatch.setattr(tagger, "_WINDOWS_PER_PASSAGE", 2)
    words = ["The", "cells", "were", "washed", "twice", "and", "stored", "."] * 12
    for count in range(len(words)):
        before = " ".join(words[count:]) + " We used "
        found = model.extract(f"{before}Trim Galore. Nothing else changed between the projects.")
        assert spans(found) == [(len(before), len(before) + 11)]


def test_no_edge_falls_inside_a_word_or_a_version(model):
    text = "We used Trimmomatic. The reads were mapped with STAR 2.7.10a."
    expected = [("Tool", "Trimmomatic"), ("Data", "reads"), ("Tool", "STAR"), ("Version", "2.7.10a")]
    assert tiny.found(model.extract(text)) == expected
    for mention in model.extract(text, threshold=1e-3).mentions:
        assert not any(text[edge - 1 : edge + 1].isalnum() for edge in (mention.start, mention.end) if edge)


def test_names_that_are_ordinary_words_are_not_tools(model):
    assert model.snapshot.matcher.candidates("script")
    assert tiny.found(model.extract("An R script ran both projects")) == []


@pytest.mark.parametrize("text", ["", " \r\n", "\ufeff", "\x07"])
def test_a_text_with_no_words_has_no_mentions(model, text):
    assert model.extract(text).mentions == ()


def test_offsets_count_the_characters_of_the_text_as_given(model):
    text = "\ufeff𝛼 naïve\r\nThe cells were washed.\r\nWe used STAR."
    assert (text.index("STAR"), len(text) - 1) in spans(model.extract(text))


def test_nothing_is_reported_in_a_skipped_stretch(model):
    document = kbner.Document("d", "We used STAR. We used BWA. We used FastQC.")
    assert [m.text for m in model.extract(replace(document, skipped=((14, 26),))).mentions] == ["STAR", "FastQC"]


def test_a_malformed_document_is_named_and_the_others_go_on(cli, toy_model):
    Path("papers").mkdir()
    for name, data in (("a", b"We used STAR."), ("b", b"We used \xff."), ("c", b"We used BWA.")):
        Path("papers", f"{name}.txt").write_bytes(data)
    result = cli("extract", toy_model, "papers")
    records = [json.loads(line) for line in result.stdout.splitlines()]
    assert [(record["id"], record["mentions"][0]["text"]) for record in records] == [("a", "STAR"), ("c", "BWA")]
    assert result.exit_code == 1
    assert "b.txt" in result.stderr


def test_markup_does_not_shift_offsets(cli, toy_model):
    Path("paper.xml").write_text("<p>See <ref>1</ref>. We used <hi>BWA</hi>.</p>")
    record = json.loads(cli("extract", toy_model, "paper.xml").stdout)
    assert "BWA" in [record["text"][m["start"] : m["end"]] for m in record["mentions"] if m["label"] == "Tool"]


def test_standard_input(cli, toy_model):
    [mention] = json.loads(cli("extract", toy_model, "-", input="We used STAR.").stdout)["mentions"]
    assert (mention["label"], mention["start"], mention["end"], mention["text"]) == ("Tool", 8, 12, "STAR")


@pytest.mark.parametrize(("output_format", "out"), [("jsonl", "found.jsonl"), ("brat", "found")])
def test_what_is_extracted_can_be_evaluated(cli, toy_model, output_format, out):
    gold = tiny.write_jsonl(Path("gold.jsonl"), tiny.toy_documents(4, seed=9))
    assert cli("extract", toy_model, gold, "--format", output_format, "--out", out).exit_code == 0
    assert json.loads(cli("evaluate", gold, out, "--json").stdout)["strict"]["Overall"]["f1"] > 95


def test_documents_batched_together_as_on_a_gpu_give_what_each_does_alone(toy_model, monkeypatch):
    model = kbner.load(toy_model, precision="fp32")
    texts = ["We used STAR 0.39.", "", *(d.text for d in tiny.toy_documents(3, seed=4, length=40)), " ", "Then BWA."]
    alone = [model.extract(text) for text in texts]
    batches, real = [], Encoder.word_vectors
    monkeypatch.setattr(Encoder, "word_vectors", lambda self, batch: batches.append(batch) or real(self, batch))
    monkeypatch.setattr(Device, "is_cpu", False)
    together = list(model.extract_many(texts))
    assert len(batches) == 1
    for ours, theirs in zip(together, alone, strict=True):
        assert (tiny.found(ours), len(ours.relations)) == (tiny.found(theirs), len(theirs.relations))
        assert [m.score for m in ours.mentions] == pytest.approx([m.score for m in theirs.mentions], abs=0.002)


def test_extract_many_reads_its_input_as_it_goes(toy_model):
    endless = (" " * 50_000 + "We used STAR." for _ in itertools.count())
    assert tiny.found(next(kbner.load(toy_model).extract_many(endless))) == [("Tool", "STAR")]
