"""CoNLL, PubTator, BioC, Prodigy, doccano and Label Studio, as they are read."""

import json

import pytest

from kbner.corpus.inputs import Inputs
from kbner.document import Relation
from kbner.errors import KbnerError
from tests.corpus.content import quoted, read

TOOLS = [("Tool", "Trim Galore"), ("Tool", "BWA"), ("Version", "0.7")]


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.mark.parametrize(
    "tags",
    [
        "O B-Tool I-Tool B-Tool B-Version",
        "O I-Tool I-Tool B-Tool I-Version",
        "O B-Tool E-Tool S-Tool S-Version",
        "O B-Tool L-Tool U-Tool U-Version",
    ],
)
@pytest.mark.parametrize("row", ["{1}\t{2}\n", "{1} NN I-NP {2}\r\n", "{0}\t{1}\t{2}\t\n", '"{1}"\t"{2}"\n'])
@pytest.mark.parametrize("head", ["", "\ufefftoken\ttag\n", "-DOCSTART- -X- O O\n\n# a comment\n"])
def test_conll_schemes_and_columns(write, tags, row, head):
    rows = zip(range(1, 6), ["#", "Trim", "Galore", "BWA", "0.7"], tags.split(), strict=True)
    (document,) = read(write("d.txt", head + "".join(row.format(*cells) for cells in rows)))
    assert (document.text, quoted(document)) == ("# Trim Galore BWA 0.7\n", TOOLS)


def test_conll_documents(write):
    sentence = "BWA I-Tool\n\n"
    assert [len(d.mentions) for d in read(write("d.conll", sentence * 45))] == [20, 20, 5]
    assert [len(d.mentions) for d in read(write("d.conll", f"{sentence * 45}-DOCSTART- O\n{sentence}"))] == [45, 1]
    assert [d.id for d in read(write("d.conll", f"# newdoc id = p1\n{sentence}"))] == ["p1"]
    with pytest.raises(KbnerError, match=r"d\.conll:3: 'STAR Tool'"):
        read(write("d.conll", f"{sentence}STAR Tool\n"))


def test_pubtator(write):
    rows = ["7|t|On BWA.", "7|a|BWA 0.7 ran.", "7\t3\t6\tBWA\tTool\tb", "7\t8\t11\tBWA\tTool\tb"]
    rows += ["7\t12\t15\t0.7\tVersion\tv", "7\tVersionOf\tv\tb", "", "8|t|No abstract"]
    first, second = read(write("d.txt", "\r\n".join(rows)))
    assert (first.id, first.title, first.text, second.id) == ("7", "On BWA.", "On BWA.\nBWA 0.7 ran.", "8")
    assert first.mentions[0].attributes == {"identifier": "b"}
    assert first.relations == (Relation("VersionOf", "T3", "T2"),)
    with pytest.raises(KbnerError, match=r"d\.txt:2 is neither"):
        read(write("d.txt", "7|t|On BWA.\n7 3 6 BWA Tool"))


BIOC_XML = """<collection><document><id>p</id>
<passage><infon key="type">title</infon><offset>0</offset><text>Title</text></passage>
<passage><offset>100</offset><text>ééé BWA 0.7</text>
<annotation id="a"><infon key="type">Tool</infon><location offset="107" length="3"/><text>BWA</text></annotation>
</passage>
<annotation id="b"><infon key="type">Version</infon><location offset="111" length="3"/><text>0.7</text></annotation>
<relation><infon key="type">VersionOf</infon><node refid="b"/><node refid="a"/></relation></document></collection>"""


def test_bioc_xml_and_json_agree_and_offsets_may_count_bytes(write, caplog):
    def annotation(id, label, offset, text):
        return {"id": id, "infons": {"type": label}, "text": text, "locations": [{"offset": offset, "length": 3}]}

    annotations = [annotation("a", "Tool", 104, "BWA"), annotation("b", "Version", 108, "0.7")]
    passages = [{"infons": {"type": "title"}, "offset": 0, "text": "Title"}]
    passages.append({"offset": 100, "sentences": [{"offset": 100, "text": "ééé BWA 0.7", "annotations": annotations}]})
    relations = [{"infons": {"type": "VersionOf"}, "nodes": [{"refid": "b"}, {"refid": "a"}]}]
    collection = [{"documents": [{"id": "p", "passages": passages, "relations": relations}]}]
    (document,) = read(write("d.xml", BIOC_XML))
    assert read(write("d.json", json.dumps(collection))) == [document]
    assert (document.text, quoted(document)) == ("Title\nééé BWA 0.7\n", TOOLS[1:])
    assert document.relations == (Relation("VersionOf", "T2", "T1"),)
    assert not caplog.messages


def test_doccano(write, caplog):
    entities = [{"id": 5, "start_offset": 0, "end_offset": 4, "label": "Tool"}]
    entities.append({"id": 6, "start_offset": 4, "end_offset": 7, "label": "Version"})
    related = {
        "id": 1,
        "text": "BWA 0.7",
        "entities": entities,
        "relations": [{"from_id": 6, "to_id": 5, "type": "Of"}],
    }
    plain = {"id": 2, "data": "BWA", "label": [[0, 3, "Tool"], [900, 903, "Tool"]]}
    first, second = read(write("d.jsonl", lines(related, plain)))
    assert (quoted(first), first.relations) == (TOOLS[1:], (Relation("Of", "T2", "T1"),))
    assert quoted(second) == TOOLS[1:2]
    assert "offsets: 1 (first at d.jsonl:2)" in caplog.text


def test_only_accepted_prodigy_tasks_are_gold(write, caplog):
    spans = [{"start": 0, "end": 3, "label": "Tool"}]
    verdicts = [{"answer": "accept"}, {"answer": "reject"}, {"answer": "ignore"}, {"suggested": True}]
    verdicts.append({"answer": "accept", "_view_id": "ner"})
    path = write("d.jsonl", lines(*({"text": f"BWA {n}", "spans": spans, **v} for n, v in enumerate(verdicts))))
    assert [document.text for document in read(path)] == ["BWA 0"]
    assert all(count in caplog.text for count in ("rejected or skipped: 2", "reviewed: 1", "one span only: 1"))
    assert [document.mentions for document in Inputs([path])] == [()] * 5


def region(id, start, end, text, *labels):
    value = {"start": start, "end": end, "text": text, "labels": labels}
    return {"id": id, "type": "labels", "to_name": "widget", "value": value}


def test_label_studio(write, caplog):
    result = [region("a", 3, 14, "Trim\\nGalore", "Tool"), region("b", 15, 18, "0.7", "Version")]
    result.append({"type": "relation", "from_id": "a", "to_id": "b", "direction": "left", "labels": ["Of"]})
    annotations = [{"result": result, "updated_at": "2024-02"}, {"result": [], "updated_at": "2024-01"}]
    tasks = [
        {"id": 1, "data": {"source": "x", "body": "𝛼 Trim\nGalore 0.7"}, "annotations": annotations},
        {"id": 2, "data": {"body": "skipped"}, "annotations": [{"result": [], "was_cancelled": True}]},
        {"id": 3, "data": {"body": "waiting"}, "annotations": [], "predictions": [17]},
        {"id": 4, "data": {"body": "no tools"}, "annotations": [{"result": []}]},
    ]
    first, last = read(write("d.json", json.dumps(tasks)))
    assert quoted(first) == [("Tool", "Trim\nGalore"), ("Version", "0.7")]
    assert (first.relations, last.id) == ((Relation("Of", "T2", "T1"),), "4")
    assert all(count in caplog.text for count in ("skipped: 1", "reviewed: 1", "ground-truth one: 1"))


def test_label_studio_json_min(write):
    task = {"id": 1, "annotation_id": 9, "text": "BWA", "label": [region("", 0, 3, "BWA", "Tool")["value"]]}
    assert quoted(read(write("d.json", json.dumps([task])))[0]) == TOOLS[1:2]
