"""`kbner zones`, and zones on extracted mentions."""

import csv
import json
import shutil
import textwrap
from dataclasses import replace
from pathlib import Path

import pytest

from kbner.corpus.inputs import read_bytes
from kbner.document import Mention, Relation, Sentence
from kbner.errors import UsageError
from kbner.pipeline.zones.mentions import MentionZoner
from tests import tiny
from tests.corpus.test_pdf import column, pdf
from tests.zones.papers import TYPE_SYSTEM, as_xmi, jats, paper, zoned

NO_HEADINGS = replace(
    tiny.annotated(
        "plain",
        "Both projects ran on the [Data cluster]. Both projects ran on the cluster. We used [Tool STAR] on the "
        "[Data raw reads]. The cells were washed twice and stored. Then 12 variants filtered the contigs.",
    ),
    relations=(Relation("RunsOn", "T2", "T1"), Relation("InputOf", "T3", "T2")),
)


def test_train_on_xmi_with_a_second_task_and_a_label_map(cli, tiny_encoder, zone_corpus):
    for folder in ("xmi", "papers", "more"):
        Path(folder).mkdir()
    Path("TypeSystem.xml").write_text(TYPE_SYSTEM)
    for seed in range(6):
        Path(f"xmi/{seed}.xmi").write_text(as_xmi(paper(seed)))
        Path(f"papers/{seed}.xml").write_text(jats(seed))
    Path("more/a.xml").write_text(jats(9))
    methods = ("more", "--label-map", "more=sections", "--task", "papers", "--oversample", 0.2)
    trained = cli("zones", "train", "xmi", *methods, "--encoder", tiny_encoder, "--epochs", 30, "--out", "model")
    assert trained.exit_code == 0, trained.output
    assert "| papers | papers | 6 |" in Path("model/README.md").read_text()

    def micro_f1(*arguments):
        return json.loads(cli("zones", "evaluate", "model", *arguments, "--json").stdout)["micro_f1"]

    assert micro_f1(zone_corpus / "dev.jsonl") > 90
    assert micro_f1("papers", "--task", "papers") > 90
    assert micro_f1("papers", "--label-map", "sections") > 80
    assert "Choose from main, papers" in cli("zones", "predict", "model", "papers", "--task", "other").stderr


def test_evaluate_agrees_with_the_card(cli, zone_model, zone_corpus):
    scores = json.loads(cli("zones", "evaluate", zone_model, zone_corpus / "dev.jsonl", "--json").stdout)
    card = json.loads((zone_model / "zones.json").read_text())["card"]
    assert {"on": "4 dev documents", **scores} == card["scores"]["dev"]
    assert scores["macro_f1"] > 95
    assert "Macro average" in cli("zones", "evaluate", zone_model, zone_corpus / "dev.jsonl").stdout


def test_predict_writes_the_training_format_and_goes_on_past_a_bad_file(cli, zone_model):
    Path("a.txt").write_text(paper(7).text + "References\n1. Example A. A title. 2020.\n")
    Path("bad.xml").write_text("<article>")
    Path("empty.txt").write_text("")
    result = cli("zones", "predict", zone_model, "a.txt", "bad.xml", "empty.txt", "--out", "zones.jsonl")
    assert (result.exit_code, "bad.xml" in result.stderr) == (1, True)
    record, empty = map(json.loads, Path("zones.jsonl").read_text().splitlines())
    assert [sorted(sentence["zones"]) for sentence in record["sentences"]] == [
        list(s.zones) for s in paper(7).sentences
    ]
    assert "sentences" not in empty
    assert cli("zones", "evaluate", zone_model, "zones.jsonl").exit_code == 0


def test_a_sentence_stays_text_in_a_spreadsheet(cli, zone_model):
    result = cli("zones", "predict", zone_model, "-", "--format", "csv", input="=SUM(A1) was used.")
    [row] = csv.DictReader(result.stdout.splitlines())
    assert (row["sentence"], bool(row["zones"])) == ("'=SUM(A1) was used.", True)


def test_wrong_calls_and_damaged_models(cli, zone_model, zone_corpus, tiny_encoder):
    def fails(code, message, *arguments):
        result = cli("zones", *arguments)
        assert (result.exit_code, message in result.stderr) == (code, True), result.stderr

    tiny.write_jsonl(Path("other.jsonl"), [zoned("a", [("One.", ["Aim"])])])
    train = ("train", zone_corpus, "--encoder", tiny_encoder, "--out")
    fails(2, "already holds", *train, zone_model)
    fails(2, "oversample is -1", *train, "new", "--oversample", -1)
    fails(2, "--label-map", *train, "new", "--dev", "other.jsonl")
    assert not Path("new").exists()
    fails(2, "--label-map", "evaluate", zone_model, "other.jsonl")
    fails(2, "not a zone model", "predict", tiny_encoder, "other.jsonl")
    fails(2, ".jsonl or .csv", "predict", zone_model, "other.jsonl", "--out", "a.html")
    shutil.copytree(zone_model, "copy")
    Path("copy/head.safetensors").write_bytes(b"cut")
    fails(1, "is damaged", "predict", "copy", "other.jsonl")
    Path("copy/zones.json").write_text('{"format_version": 99}')
    fails(1, "newer kbner", "predict", "copy", "other.jsonl")


def test_mentions_get_their_zones_without_headings(zone_model):
    document = MentionZoner.load(zone_model).apply(NO_HEADINGS)
    assert [mention.attributes["zone"] for mention in document.mentions] == ["Background", "Experiment", "Experiment"]
    assert (len(document.sentences), document.relations) == (5, NO_HEADINGS.relations)


@pytest.mark.parametrize("sentences", [(), (Sentence(0, 33),)])
def test_keeping_zones_drops_the_other_mentions(zone_model, sentences):
    zoner = MentionZoner.load(zone_model, ["experiment"])
    document = zoner.apply(replace(NO_HEADINGS, sentences=sentences))
    assert tiny.found(document) == [("Tool", "STAR"), ("Data", "raw reads")]
    assert [relation.type for relation in document.relations] == ["InputOf"]


def test_the_methods_are_found_in_a_pdf_with_no_headings(zone_model):
    [document] = read_bytes("paper.pdf", pdf(column(50, 700, *textwrap.wrap(NO_HEADINGS.text, 45))))
    mentions = tuple(
        Mention(word, "Tool", start := document.text.index(word), start + len(word), word)
        for word in ("cluster", "STAR", "contigs")
    )
    kept = MentionZoner.load(zone_model, ["Experiment"]).apply(replace(document, mentions=mentions))
    assert (document.sections, tiny.found(kept)) == ((), [("Tool", "STAR")])


def test_an_unknown_zone_is_a_wrong_call(zone_model):
    with pytest.raises(UsageError, match=r"no zone 'Method'\. Choose from Background, Experiment"):
        MentionZoner.load(zone_model, ["Method"])
