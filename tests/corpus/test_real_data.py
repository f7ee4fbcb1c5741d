"""Files as their tools wrote them. These tests need KBNER_DATA."""

import json
import random
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from kbner.corpus.annotated import read_annotated
from kbner.corpus.dataset import load_corpus, without
from kbner.corpus.inputs import Inputs
from kbner.corpus.writers import open_writer
from tests.corpus.content import content, read

BRAT = ["corpora/biotoflow", "corpora/somesci", "corpora/chemu-sample", "corpora/wlp", "formats/brat"]


def write_all(documents, format, out):
    with open_writer(format, Path(out), gold=True) as write:
        for document in documents:
            write(document)
    return Path(out)


@pytest.mark.parametrize("name", BRAT)
def test_brat_loads_with_no_wrong_slice_and_survives_a_round_trip(real_data, name):
    found = read_annotated(real_data / name)
    listed = 0
    for document, file in found:
        rows = (line.split("\t", 2) for line in file.read_text(encoding="utf-8-sig").split("\n"))
        quotes = {row[0]: row[2].split() for row in rows if row[0].startswith("T") and len(row) == 3}
        listed += len(quotes)
        for m in document.mentions:
            assert " ".join(document.text[a:b] for a, b in m.fragments or [(m.start, m.end)]).split() == quotes[m.id]
    assert sum(len(document.mentions) for document, _ in found) >= 0.999 * listed
    documents = [document for document, _ in found]
    assert sorted(map(content, read(write_all(documents, "brat", "o")))) == sorted(map(content, documents))


@pytest.mark.parametrize("name", ["biotoflow", "somesci/dev", "chemu-sample"])
def test_evaluate_agrees_with_the_reference_scorer(real_data, cli, name):
    scorer, gold = real_data.parent / "tools" / "score_brat.py", real_data / "corpora" / name
    if not scorer.exists():
        pytest.skip("the reference scorer is not beside KBNER_DATA")
    generator, documents = random.Random(0), read(gold)
    labels = sorted({mention.label for document in documents for mention in document.mentions})

    def perturbed(document):
        mentions = []
        for mention in document.mentions:
            for _ in range(generator.choice([0, 1, 1, 1, 2])):
                start = max(mention.start - generator.choice([0, 0, 0, 3, 60]), 0)
                end = min(mention.end + generator.choice([0, 0, 0, -1, 60]), len(document.text))
                label = mention.label if generator.random() < 0.9 else generator.choice(labels)
                if (text := document.text[start:end]) and text == text.strip():
                    changes = {"label": label, "start": start, "end": end, "text": text, "fragments": ()}
                    mentions.append(replace(mention, id=f"T{len(mentions)}", **changes))
        return replace(document, mentions=tuple(mentions), relations=())

    predicted = write_all(map(perturbed, documents[1:]), "brat", "p")
    ours = json.loads(cli("evaluate", gold, predicted, "--json").stdout)
    theirs = json.loads(subprocess.check_output([sys.executable, scorer, gold, predicted, "--json"]))
    assert 20 < theirs["strict"]["Overall"]["f1"] < theirs["relaxed"]["Overall"]["f1"] < 95
    for mode in ("strict", "relaxed"):
        assert {
            label: {key: row[key] for key in ("p", "r", "f1", "gold")} for label, row in ours[mode].items()
        } == theirs[mode]


@pytest.mark.parametrize(
    ("name", "documents", "mentions", "relations"),
    [
        ("conll/wikigold.conll.txt", 145, 3558, 0),
        ("conll/ncbi-disease-test.tsv", 47, 960, 0),
        ("pubtator/NCBItestset_corpus.txt", 100, 960, 0),
        ("prodigy/rel_component.annotations.jsonl", 149, 466, 267),
        ("label-studio/testing_ls_full.json", 2, 13, 7),
        ("doccano", 4, 8, 3),
        ("bioc/everything.xml", 2, 5, 2),
        ("bioc/everything.json", 2, 5, 2),
        ("bioc/pubtator_8.json", 1, 25, 0),
    ],
)
def test_other_tools_files(real_data, name, documents, mentions, relations):
    found = read(real_data / "formats" / name)
    counts = len(found), sum(len(d.mentions) for d in found), sum(len(d.relations) for d in found)
    assert counts == (documents, mentions, relations)
    assert [d.text for d in Inputs([real_data / "formats" / name])] == [d.text for d in found]
    assert list(map(content, read(write_all(found, "label-studio", "o.json")))) == list(map(content, found))


@pytest.mark.parametrize("name", ["softcite", "somesci"])
def test_shipped_label_maps_cover_their_corpora(real_data, name):
    mapped = load_corpus(real_data / "corpora" / name, label_map=name)
    assert {"Tool", "Version"} <= mapped.labels <= load_corpus(real_data / "corpora/biotoflow").labels


def test_no_softcite_article_counts_twice(real_data):
    files = sorted((real_data / "corpora/softcite").glob("*.xml"))
    holdout, pmc = (read(file) for file in files)
    assert len(load_corpus(*files).documents) <= len({document.id for document in holdout + pmc})
    assert not {document.id for document in without(pmc, holdout)} & {document.id for document in holdout}


def test_papers(real_data, caplog):
    paths = [real_data / "formats" / name for name in ("jats", "grobid-tei", "bioc/PMC9586773.bioc.xml")]
    whole = {document.id: document for document in Inputs(paths)}
    assert len(whole) == 9
    assert "article_withdrawn.grobid.tei.xml has no text" in caplog.text
    methods = list(Inputs(paths, "methods"))
    assert whole.keys() - {document.id for document in methods} == {"2021.naacl-main.224.grobid.tei"}
    for document in methods:
        title, heading, *_ = document.text.splitlines()
        assert title == document.title and "method" in heading.lower()
        assert 0.1 < len(document.text) / len(whole[document.id].text) < 0.5


def test_nothing_annotated_in_plain_text_is_taken_for_a_reference_list(real_data):
    for name in ("biotoflow", "somesci", "wlp", "chemu-sample"):
        gold = {document.id: document for document in read(real_data / "corpora" / name)}
        for document in Inputs(list((real_data / "corpora" / name).rglob("*.txt"))):
            assert document.text == gold[document.id].text
            assert all(document.mined_text.startswith(m.text, m.start) for m in gold[document.id].mentions)
