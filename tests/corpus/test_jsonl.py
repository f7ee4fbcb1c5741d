import json
from dataclasses import replace

import pytest

from kbner.corpus.jsonl import to_line
from kbner.document import Document, Link, Mention, Section, Sentence
from kbner.errors import KbnerError
from tests.corpus.content import quoted, read


def test_everything_survives_a_round_trip(write, nested):
    full = Mention("x", "Data", 0, 7, nested.text[:7], 0.5, ((0, 2), (6, 7)), {"Sure": True}, (Link("s", "i", "u"),))
    document = replace(
        nested,
        mentions=(*nested.mentions, full),
        title="A title",
        sections=(Section("Methods", 0, 9),),
        sentences=(Sentence(0, 5, ("Experiment",)),),
        skipped=((10, 12),),
    )
    assert read(write("d.jsonl", to_line(document))) == [document]


def test_a_record_is_one_line_whatever_its_text_holds():
    assert len(to_line(Document("d", "a\u2028b\x85c\n")).splitlines()) == 1


RECORD = {"text": "Use BWA", "mentions": [{"label": "Tool", "start": 4.0, "end": 7}]}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("d.jsonl", f"\ufeff{json.dumps(RECORD)}\r\n\r\n{json.dumps(RECORD)}"),
        ("d.JSONL", json.dumps(RECORD, indent=2) * 2),
        ("d.jsonl", json.dumps([RECORD, RECORD])),
        ("d.json", f"{json.dumps(RECORD)}\n{json.dumps(RECORD)}\n"),
    ],
)
def test_records_read_alike_however_they_were_saved(write, name, text):
    assert [(d.id, quoted(d)) for d in read(write(name, text))] == [(f"d-{n}", [("Tool", "BWA")]) for n in (1, 2)]


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ('{"text": "a"', "is not JSON"),
        ('{"body": "a"}', "is not a document"),
        ('{"text": 3}', '"text" must be a string'),
        ('{"text": "\\ud800"}', "surrogates"),
        ('{"text": "ab", "mentions": [{"label": "X", "start": 0, "end": 9}]}', "runs from 0 to 9"),
        ('{"text": "ab", "mentions": [{"label": "X", "start": 0, "end": 1, "text": "b"}]}', "quotes 'b'"),
        ('{"text": "ab", "mentions": [], "relations": [{"type": "R", "head": "a", "tail": "b"}]}', "not a mention"),
        (json.dumps(RECORD | {"mentions": [RECORD["mentions"][0] | {"attributes": {"a": "\ud800"}}]}), "surrogates"),
        pytest.param(
            json.dumps({"text": "a" * 10_000, "mentions": [{"label": "X", "start": 0, "end": 10_000}] * 201}),
            "more than 200 times over",
            id="long spans",
        ),
        ('{"text": "ab", "ner_tags": [1]}', "ner_tags"),
        ('{"text": "ab", "label": "positive"}', '"label" must be a list'),
    ],
)
def test_a_bad_record_is_named_by_its_line(write, line, complaint):
    with pytest.raises(KbnerError, match=rf"d\.jsonl:2.*{complaint}"):
        read(write("folder/d.jsonl", f"{json.dumps(RECORD)}\n{line}\n").parent)


def test_a_file_of_too_many_small_values_is_refused(write, monkeypatch):
    monkeypatch.setattr("kbner.corpus.json_files._MOST_CONTAINERS", 100)
    with pytest.raises(KbnerError, match="over the limit of 100 JSON objects"):
        read(write("d.json", json.dumps([{}] * 100)))
