import json
import random
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import kbner
from kbner.corpus.dataset import load_corpus
from kbner.corpus.writers import open_writer
from kbner.document import Relation
from kbner.encoding.device import Device
from kbner.encoding.encoder import Encoder
from kbner.encoding.words import split_words
from kbner.evaluation.relations import score_relations
from kbner.evaluation.scores import Counts
from kbner.relations.markers import marked_pairs
from kbner.relations.noise import with_mistakes
from kbner.relations.pairs import Pairs
from kbner.relations.schema import RelationSchema
from tests import tiny

TEXT = (
    "We used STAR 0.39 on the reads. Both BWA and FastQC ran on the cluster. The contigs were mapped with Salmon 1.17."
)


def related(marked, *arcs):
    document = tiny.annotated("d", marked)
    return replace(document, relations=tuple(Relation(*arc, symmetric=arc[0] == "Synonym") for arc in arcs))


def arcs(document):
    texts = {mention.id: mention.text for mention in document.mentions}
    return [(relation.type, texts[relation.head], texts[relation.tail]) for relation in document.relations]


def pairs_of(document, schema=None):
    words = split_words(document.text)
    schema = schema or RelationSchema.learn([(document, words)])
    return Pairs.of(document, words, schema), schema


def test_candidates_keep_to_the_labels_and_reach_of_the_corpus():
    _, schema = pairs_of(related("[Tool STAR] [Version 2] on [Data reads]", ("VersionOf", "T2", "T1")))
    pairs, _ = pairs_of(related(f"[Tool A] [Data b] [Version 1] [Other c] {'word ' * 40} [Tool B]"), schema)
    assert [
        (pairs.mentions[head].text, pairs.mentions[tail].text)
        for head, tail in zip(pairs.heads, pairs.tails, strict=True)
    ] == [("1", "A")]


def test_a_type_with_many_tail_labels_takes_those_of_a_like_type_and_no_others():
    arcs = [("VersionOf", "T1", f"T{n}") for n in (2, 3, 4)] + [("CiteOf", "T5", f"T{n}") for n in (2, 3, 6)]
    document = related("[V 1] [A a] [B b] [C c] [Cite x] [D d] [Unit u] [E e]", *arcs, ("UnitOf", "T7", "T8"))
    tails = {kind.name: "".join(kind.tails) for kind in pairs_of(document)[1].types}
    assert tails == {"VersionOf": "ABCD", "CiteOf": "ABCD", "UnitOf": "E"}


def test_mistakes_relabel_only_tails_and_leave_no_relation_dangling():
    document = related(
        "[Tool A] [V 1] [Library B] [V 2] [Data c]", ("VersionOf", "T2", "T1"), ("VersionOf", "T4", "T3")
    )
    schema, chance = pairs_of(document)[1], np.random.default_rng(0)
    copies = [with_mistakes(document, schema, chance) for _ in range(100)]
    changed = {pair for copy in copies for pair in tiny.found(copy)} - set(tiny.found(document))
    assert changed == {("Library", "A"), ("Tool", "B")}
    assert {len(copy.relations) for copy in copies} == {0, 1, 2}


def test_gold_targets_decode_to_the_gold_relations_with_symmetric_ones_in_reading_order():
    document = related(
        "[Tool Kelp Counter] ([Tool KC]) [Version 2] [Biblio the [Tool KC] paper]",
        *[("Synonym", "T2", "T1"), ("VersionOf", "T3", "T1"), ("BiblioOf", "T4", "T5"), ("Names", "T4", "T5")],
    )
    pairs, schema = pairs_of(document)
    found = replace(document, relations=pairs.relations(pairs.targets(document.relations, schema), schema))
    assert ("Synonym", "Kelp Counter", "KC") in arcs(found)
    assert set(score_relations([(document, found)]).labels.values()) == {Counts(1, 1, 1, 1)}


def test_markers_surround_both_mentions_however_far_apart(tiny_encoder):
    encoder = Encoder.load(str(tiny_encoder), Device.choose("cpu"))
    document = related(f"[Tool the cluster] {'Trimmomatic ' * 12} [Version nothing] else", ("VersionOf", "T2", "T1"))
    [pair] = marked_pairs(pairs_of(document)[0], split_words(document.text), encoder.windower)
    opening, closing = np.flatnonzero(pair.ids < 0).reshape(2, 2).T
    assert len(pair.ids) == tiny.WINDOW
    assert pair.openings == tuple(opening[::-1])
    assert [encoder.tokenizer.decode(pair.ids[a + 1 : b]) for a, b in zip(opening, closing, strict=True)] == [
        "the cluster",
        "nothing",
    ]


def test_relations_come_from_the_one_pass_that_finds_the_mentions(toy_model, monkeypatch):
    model = kbner.load(toy_model)
    read, real = [], Encoder.word_vectors
    monkeypatch.setattr(Encoder, "word_vectors", lambda self, batch: read.extend(batch) or real(self, batch))
    found = model.extract(" ".join([TEXT] * 20))
    assert arcs(found) == [("VersionOf", "0.39", "STAR"), ("VersionOf", "1.17", "Salmon")] * 20
    assert len(read) == len(model.taggers[0].encoder.windower.windows(split_words(found.text))) > 16
    assert model.relate(replace(found, relations=())) == found


def test_the_marker_classifier_learns_saves_and_votes(tiny_encoder, toy_model):
    # A random encoder has no sense of position to build on, so here the words between the mentions decide.
    sentences = ["We used {Tool} {Version}.", "We used {Tool} and nothing else {Version}."]
    documents = tiny.toy_documents(60, sentences=sentences, length=1)
    corpus = tiny.write_jsonl(Path("c.jsonl"), [replace(d, relations=()) if "else" in d.text else d for d in documents])
    kbner.train(corpus, "markers", encoder=tiny_encoder, epochs=1, relations="markers", relation_epochs=40)
    model, joined = kbner.load("markers"), tiny.annotated("d", "We used [Tool STAR] [Version 0.39].")
    assert arcs(model.relate(joined)) == [("VersionOf", "0.39", "STAR")]
    assert arcs(model.relate(tiny.annotated("d", "We used [Tool STAR] and nothing else [Version 0.39]."))) == []

    kbner.ensemble(["markers", toy_model], "vote")
    voted, *members = (kbner.load(name).relate(joined).relations[0].score for name in ("vote", "markers", toy_model))
    assert voted == pytest.approx(sum(members) / 2, abs=0.002)


def test_a_corpus_with_no_relations_gives_a_model_with_none(tiny_encoder):
    corpus = tiny.write_jsonl(Path("c.jsonl"), [replace(document, relations=()) for document in tiny.toy_documents()])
    assert kbner.train(corpus, "model", encoder=tiny_encoder, epochs=1).relation_types == []
    assert not Path("model", "relations.safetensors").exists()


def test_relations_given_gold_mentions_through_the_commands(cli, toy_model):
    gold = tiny.write_jsonl(Path("gold.jsonl"), tiny.toy_documents(3, seed=8))
    assert cli("extract", toy_model, gold, "--keep-mentions", "--out", "found.jsonl").exit_code == 0
    scores = json.loads(cli("evaluate", gold, "found.jsonl", "--json").stdout)
    assert scores["strict"]["Overall"]["f1"] == scores["relations"]["strict"]["VersionOf"]["f1"] == 100
    assert "VersionOf" in cli("evaluate", gold, "found.jsonl").stdout


def test_a_relation_needs_its_type_its_direction_and_both_mentions():
    gold = related("[Tool Trim Galore] [Version 1] [Tool BWA]", ("VersionOf", "T2", "T1"), ("Synonym", "T1", "T3"))
    found = related(
        "Trim [Tool Galore] [Version 1] [Tool BWA]",
        ("VersionOf", "T2", "T1"),
        ("VersionOf", "T1", "T2"),
        ("Synonym", "T3", "T1"),
    )
    scores = score_relations([(gold, found)])
    assert scores.labels == {"Synonym": Counts(1, 1, 0, 1), "VersionOf": Counts(1, 2, 0, 1)}
    assert scores.overall == scores.labels["VersionOf"]


def test_scores_agree_with_the_reference_scorer(real_data):
    gold = real_data / "corpora" / "biotoflow"
    chance = random.Random(0)
    with open_writer("brat", Path("found")) as write:
        for document in load_corpus(gold).documents:
            mentions = tuple(
                replace(m, start=m.start + 1, text=m.text[1:], fragments=())
                if m.text[:2].isalpha() and len(m.text) > 1 and chance.random() < 0.3
                else m
                for m in document.mentions
            )
            relations = tuple(
                replace(r, tail=chance.choice(mentions).id) if chance.random() < 0.3 else r for r in document.relations
            )
            write(replace(document, mentions=mentions, relations=relations))
    command = [sys.executable, real_data.parent / "tools" / "score_brat.py", gold, "found", "--json"]
    reference = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)["relations"]
    ours = kbner.evaluate(gold, "found").to_json()["relations"]["relaxed"]
    assert {name: {key: ours[name][key] for key in row} for name, row in reference.items()} == reference
