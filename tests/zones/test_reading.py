"""Corpora of zones: XMI, JSONL and papers' headings."""

import json
import sys
from pathlib import Path

import pytest

from kbner.corpus.inputs import Inputs
from kbner.errors import KbnerError, UsageError
from kbner.pipeline.zones.data import MULMS_ZONES, read_datasets, read_zone_corpus
from tests import tiny
from tests.zones.papers import TYPE_SYSTEM, as_xmi, jats, paper, xmi, zoned


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text, encoding="utf-8")


def read(source):
    [document] = read_zone_corpus(source).documents
    return [(document.text[s.start : s.end], s.zones) for s in document.sentences]


def datasets(*sources, tasks=(), label_maps=None, labels=None, dev=None):
    return read_datasets(sources, tasks=tasks, label_maps=label_maps or {}, labels=labels, dev=dev)


@pytest.mark.parametrize("type_system", ["corpus/TypeSystem.xml", "TypeSystem.xml", "corpus/typesystem.xml"])
def test_xmi_gives_its_own_sentences_and_zones(type_system):
    write(type_system, TYPE_SYSTEM)
    write("corpus/paper1.xmi", "\ufeff" + as_xmi(paper(1)))
    assert read_zone_corpus("corpus").train == (paper(1),)


def test_xmi_as_annotation_tools_leave_it(caplog):
    annotations = [
        'seg:Sentence begin="0" end="10"',
        *['seg:Sentence begin="11" end="19"'] * 2,
        'seg:Sentence begin="15" end="25"',
        'custom:MatSci_Sentence begin="0" end="2" ContentInformation="Results" StructureInformation="Caption"',
        'custom:Rhetoric begin="11" end="19" Zone="Aim"',
        'custom:Rhetoric begin="3" end="19" Zone="Astride"',
    ]
    write("TypeSystem.xml", TYPE_SYSTEM)
    write("a.xmi", xmi("𝛼 is big. We tried. End.", annotations, deleted=[99]))
    assert read("a.xmi") == [("𝛼 is big.", ("Caption", "Results")), ("We tried", ("Aim",)), (". End.", ())]
    assert "not inside one sentence: 1" in caplog.text
    assert "overlap the one before: 1" in caplog.text


def test_only_the_zones_of_xmi_need_a_type_system():
    write("corpus/a.xmi", as_xmi(paper(1)))
    with pytest.raises(KbnerError, match=r"a\.xmi has no type system\. Put its TypeSystem\.xml"):
        read_zone_corpus("corpus")
    [document] = Inputs(["corpus"])
    assert [(s.start, s.end, s.zones) for s in document.sentences] == [(s.start, s.end, ()) for s in paper(1).sentences]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (as_xmi(paper(1))[:300], "not well-formed"),
        (xmi("Short.", ['custom:Unknown begin="0" end="3"']), "cannot be read as UIMA"),
        (xmi("Short.", ['seg:Sentence begin="0" end="60"']), "runs from 0 to 60"),
        ('<!DOCTYPE x [<!ENTITY e SYSTEM "TypeSystem.xml">]>' + xmi("A.", []).replace("<cas:V", "&e;<cas:V"), "entity"),
    ],
)
def test_faulty_xmi_is_named(content, message):
    write("corpus/TypeSystem.xml", TYPE_SYSTEM)
    write("corpus/bad.xmi", content)
    with pytest.raises(KbnerError, match=rf"bad\.xmi.*{message}"):
        read_zone_corpus("corpus")


def test_xmi_without_its_library_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "cassis", None)
    write("a.xmi", as_xmi(paper(1)))
    with pytest.raises(KbnerError, match=r"\[zones\]"):
        read_zone_corpus("a.xmi")


@pytest.mark.parametrize(
    ("sentences", "message"),
    [
        ([{"start": 0, "end": 99}], "runs from 0 to 99"),
        ([{"start": 3, "end": 8}, {"start": 0, "end": 4}], "overlaps"),
        ([{"start": 0, "end": 4, "zones": "Results"}], "must be a list"),
        ([{"start": 0, "end": 4, "zones": [["Results"]]}], "must be a string"),
    ],
)
def test_faulty_sentences_in_jsonl_are_named(sentences, message):
    write("a.jsonl", json.dumps({"text": "One. Two.", "sentences": sentences}))
    with pytest.raises(KbnerError, match=rf"a\.jsonl:1: .*{message}"):
        read_zone_corpus("a.jsonl")


def test_headings_give_zones():
    write(
        "a.xml",
        "<article><front><abstract><sec><title>Methods</title><p>In brief.</p></sec></abstract></front><body>"
        "<sec><title>2. Materials and methods</title><sec><title>Mapping</title><p>We mapped. We sorted.</p>"
        "<fig><label>Figure 1</label><caption><p>A map.</p></caption></fig><p>Figure 1 shows it.</p></sec></sec>"
        "<sec><title>Our garden</title><p>It grew.</p></sec><sec><title>Conclusions</title><p>Done.</p></sec>"
        "</body></article>",
    )
    zones = dict(read("a.xml"))
    assert zones["In brief."] == ("Abstract",)
    assert zones["We sorted."] == zones["Figure 1 shows it."] == ("Methods",)
    assert zones["Mapping"] == zones["Our garden"] == ("Heading",)
    assert [found for text, found in zones.items() if "A map." in text] == [("Caption",)]
    assert (zones["It grew."], zones["Done."]) == ((), ("Conclusion",))


def test_mulms_is_held_to_its_published_zones_unless_labels_say_otherwise():
    tiny.write_jsonl(
        Path("a.jsonl"), [zoned("a", [("One.", ["Results", "MEASUREMENT"]), ("Two.", ["Acknowledgment"])])]
    )
    [dataset], _ = datasets("a.jsonl")
    assert [sentence.zones for sentence in dataset.documents[0].sentences] == [("Results",), ()]
    assert datasets("a.jsonl", labels=["MEASUREMENT"])[0][0].zones == ["MEASUREMENT"]
    with pytest.raises(UsageError, match="No sentence has the zone 'Reslts'"):
        datasets("a.jsonl", labels=["Reslts"])


def test_a_second_dataset_joins_by_a_map_or_gets_its_own_task(zone_corpus, caplog):
    write("papers/a.xml", jats(1))
    write("papers/broken.xml", "<article>")
    (_, mapped), dev = datasets(zone_corpus, "papers", label_maps={"papers": "sections"})
    assert (mapped.task, mapped.extra, mapped.zones) == (
        "main",
        True,
        ["Background", "Experiment", "Heading", "Results"],
    )
    assert len(dev) == 4
    assert "broken.xml" in caplog.text
    (_, own), _ = datasets(zone_corpus, tasks=["papers"])
    assert (own.task, own.zones) == ("papers", ["Heading", "Introduction", "Methods", "Results"])
    with pytest.raises(UsageError, match="--label-map papers=sections"):
        datasets(zone_corpus, "papers")
    write("map.toml", 'Methods = "Experiment"')
    with pytest.raises(KbnerError, match="lacks Heading, Introduction, Results"):
        datasets(zone_corpus, "papers", label_maps={"papers": "map.toml"})


def test_dev_documents_are_never_trained_on(zone_corpus):
    tiny.write_jsonl(Path("held.jsonl"), [paper(0)])
    [dataset], dev = datasets(zone_corpus, dev="held.jsonl")
    assert dev == (paper(0),)
    assert {document.id for document in dataset.documents} == {f"paper{n}" for n in (*range(1, 16), *range(100, 104))}


def test_mulms_dev_has_its_published_size(real_data):
    corpus = read_zone_corpus(real_data / "corpora" / "mulms" / "dev")
    assert corpus.zones == list(MULMS_ZONES)
    assert sum(bool(set(s.zones) & set(MULMS_ZONES)) for d in corpus.documents for s in d.sentences) == 1532
