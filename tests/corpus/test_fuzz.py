"""Every reader, given a spoilt copy of a good file, must give documents or a KbnerError."""

import json
import os
import re
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from kbner.corpus.brat import read_brat
from kbner.corpus.jsonl import to_line
from kbner.corpus.readers import Purpose, read_documents
from kbner.corpus.source import Source
from kbner.errors import KbnerError
from kbner.kb.cleaning import tidy
from kbner.kb.lists import read_list

fuzzing = settings(
    max_examples=int(os.environ.get("KBNER_FUZZ_EXAMPLES", 60)),
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)

TEXT = "We ran STAR 2.7\r\non 𝛼 reads."
TEI_HEADER = '<teiHeader><fileDesc xml:id="a"><titleStmt><title>T</title></titleStmt></fileDesc></teiHeader>'
FILES = {
    "a.ann": "T1\tTool 7 11\tSTAR\nT2\tVersion 12 15;17 19\t2.7 on\nR1\tOf Arg1:T2 Arg2:T1\nE1\tRun:T1 With:T2\n"
    "A1\tSure E1 yes\nN1\tReference T1 biotools:star\tSTAR\n*\tSame T1 T2\n#1\tAnnotatorNotes T1\tA note\n",
    "a.conll": '-DOCSTART- O\n\n1 We O\n2 STAR B-Tool\n3 2.7 I-Tool\n\n# newdoc id = b\n"a"\t"S-Data"\n',
    "a.pubtator": "1|t|We ran STAR\n1|a|On reads.\n"
    "1\t7\t11\tSTAR\tTool\tD1\n1\t15\t20\treads\tData\tD2\n1\tOn\tD1\tD2\n",
    "a.txt": "Title\n1 Methods\nWe ran STAR.\n1.1 Mapping\nReferences\n[1] Dobin A, 2013.\n",
    "a.md": "---\ntitle: T\n---\n# Methods\nWe ran [STAR](http://a.b) <b>2</b>.\n\n"
    "| a | b |\n|-|-|\n| `c` | d |\n> - x\n",
    "bioc.xml": '<collection><document><id>1</id><passage><infon key="type">title_1</infon><offset>0</offset>'
    '<text>We ran STAR</text><annotation id="1"><infon key="type">Tool</infon><location offset="7" length="4"/>'
    '<text>STAR</text></annotation></passage><relation><node refid="1"/><node refid="1"/></relation></document>'
    "</collection>",
    "jats.xml": '<!DOCTYPE article SYSTEM "a" [<!ENTITY e "x">]><article><front>'
    "<title-group><article-title>T</article-title>"
    '</title-group><abstract><p>&e; &alpha;</p></abstract></front><body><sec sec-type="methods"><title>Methods</title>'
    '<p>STAR<xref ref-type="bibr">1</xref><fig><table><tr><td>a</td></tr></table></fig><ext-link/></p></sec></body>'
    "</article>",
    "tei.xml": f'<TEI>{TEI_HEADER}<text><body><div><head n="1">Methods</head><p><s>STAR</s></p></div><figure>'
    '<head>F</head><figDesc>F 1</figDesc></figure></body><back><div type="references"/></back></text></TEI>',
    "softcite.xml": f'<teiCorpus><TEI>{TEI_HEADER}<text><p><rs type="software" xml:id="s">STAR</rs> '
    '<rs type="version" corresp="#s">2</rs></p></text></TEI></teiCorpus>',
    "names.csv": 'Tools\naccept,name,kind,aliases,doi\nyes,STAR,library,"a | b",10.1000/x\nno,"B ""2""",,,\n',
    "names.txt": "STAR\nTrim Galore!\n",
}
SPAN, OTHER_SPAN = {"start": 7, "end": 11, "label": "Tool"}, {"start": 12, "end": 15, "label": "Version"}
RECORDS = {
    "own": {
        "id": "a",
        "text": TEXT,
        "title": "T",
        "mentions": [
            {"id": "T1", **SPAN, "text": "STAR", "score": 0.5, "links": [{"source": "s", "id": "i", "url": "u"}]},
            {"id": "T2", **OTHER_SPAN, "fragments": [[12, 13], [14, 15]], "attributes": {"zone": "Methods"}},
        ],
        "relations": [{"type": "VersionOf", "head": "T2", "tail": "T1", "score": 1}],
        "sections": [{"title": "Methods", "start": 0, "end": 20}],
        "sentences": [{"start": 0, "end": 20, "zones": ["Methods"]}],
        "skipped": [[20, 22]],
    },
    "prodigy": {
        "text": TEXT,
        "spans": [{**SPAN, "text": "STAR", "score": 0.5}, OTHER_SPAN],
        "relations": [{"head_span": OTHER_SPAN, "child_span": SPAN, "label": "Of"}],
        "meta": {"document_id": "a", "title": "T"},
        "skipped": [[20, 22]],
        "answer": "accept",
    },
    "doccano": {
        "id": 1,
        "text": TEXT,
        "entities": [{"id": 1, "start_offset": 7, "end_offset": 11, "label": "Tool"}, [12, 15, "Version"]],
        "relations": [{"from_id": 1, "to_id": 1, "type": "Of"}],
    },
    "label studio": {
        "data": {"text": TEXT, "title": "T"},
        "annotations": [
            {
                "result": [
                    {"id": "a", "type": "labels", "value": {**SPAN, "text": "STAR", "labels": ["Tool"]}},
                    {"type": "relation", "from_id": "a", "to_id": "a", "direction": "left", "labels": ["Of"]},
                ]
            }
        ],
    },
    "bioc": {
        "documents": [
            {
                "id": "1",
                "passages": [
                    {
                        "infons": {"type": "title_1", "section_type": "METHODS"},
                        "offset": 0,
                        "text": TEXT,
                        "annotations": [
                            {"id": "1", "infons": {"type": "T"}, "locations": [{"offset": 7, "length": 4}]}
                        ],
                    }
                ],
                "relations": [{"infons": {"type": "Of"}, "nodes": [{"refid": "1"}, {"refid": "1"}]}],
            }
        ]
    },
    "names": [{"name": "STAR", "aliases": ["a"]}, {"label": "T", "pattern": [{"LOWER": {"IN": ["a"]}, "OP": "?"}]}],
}
ODD_TEXT = ["", " ", "\t", "\n", "\r", "\0", "\ufeff", '"', "-1", "0", "²", "٣", "9" * 30, "9" * 5000, "\u2028", "&"]
ODD_VALUES = [None, True, -1, 0, 10**30, 10**400, 0.5, float("nan"), float("inf"), "\ud800", [], {}, [[]], [{}], [None]]


@st.composite
def spoilt_text(draw, text):
    # Whole tags are one piece, so that much of the XML stays well-formed.
    pieces = re.findall(r"</?\w+>|\w+|\W", text)
    for _ in range(draw(st.integers(1, 4))):
        at = draw(st.integers(0, len(pieces)))
        pieces[at : at + draw(st.integers(0, 2))] = [draw(st.sampled_from([*ODD_TEXT, *pieces]) | st.text(max_size=2))]
    return "".join(pieces)


@st.composite
def spoilt_record(draw, record):
    def places(value):
        for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
            yield value, key
            yield from places(value[key])

    record = json.loads(json.dumps(record))
    for _ in range(draw(st.integers(1, 3))):
        found = list(places(record))
        holder, key = found[draw(st.integers(0, len(found) - 1))]
        other = draw(st.sampled_from([*ODD_VALUES, *ODD_TEXT, *(each[place] for each, place in found)]))
        holder[key] = json.loads(json.dumps(other))
    return json.dumps(record)


def read(name, content):
    """Return what was read, having checked that it can be written."""
    Path(name).write_bytes(content.encode())
    documents = []
    with suppress(KbnerError):
        if name.startswith("names"):
            return [repr(tidy(entry)).encode() for entry in read_list(Path(name))]
        if name.endswith(".ann"):
            documents.append(read_brat(Path(name), TEXT))
        else:
            for purpose, sections in ((Purpose.TEXT, "methods"), (Purpose.EVERYTHING, None)):
                results = read_documents(Source.of_file(Path(name), "a"), purpose, sections)
                documents += [result.document for result in results if not isinstance(result, KbnerError)]
    return [to_line(document).encode() for document in documents]


def test_the_unspoilt_files_are_read():
    assert all(read(name, content) for name, content in FILES.items())
    assert all(read(f"{name}.jsonl", json.dumps(record)) for name, record in RECORDS.items())


@pytest.mark.parametrize("name", FILES)
@fuzzing
@given(data=st.data())
def test_a_spoilt_file_gives_documents_or_an_explanation(name, data):
    assert all(read(name, data.draw(spoilt_text(FILES[name]))))


@pytest.mark.parametrize("name", RECORDS)
@fuzzing
@given(data=st.data())
def test_a_spoilt_record_gives_documents_or_an_explanation(name, data):
    assert all(read(f"{name}.jsonl", data.draw(spoilt_record(RECORDS[name]))))


@pytest.mark.parametrize(
    ("name", "content", "complaint"),
    [
        ("a.xml", f"<article><body>{'<tr>' * 99}a{'</tr>' * 99}</body></article>", "over 100 deep"),
        ("a.md", "- " * 16 + "a\n\nb", "too deeply"),
        ("a.jsonl", json.dumps({"text": "a" * 10_000, "label": [[0, 10_000, "T"]] * 201}), "200 times over"),
        ("a.jsonl", json.dumps({"text": "a", "spans": [{**SPAN, "score": 10**400}], "suggested": True}), "a number"),
        ("a.jsonl", json.dumps({"text": TEXT, "label": [{**SPAN, "labels": ["\ud800"]}]}), "surrogates"),
    ],
    ids=range(5),
)
def test_what_is_past_a_limit_is_refused(name, content, complaint):
    [error] = read_documents(Source.of_bytes(name, content.encode()), Purpose.EVERYTHING)
    assert isinstance(error, KbnerError) and complaint in str(error)


def test_what_is_just_within_the_limits_is_read_whole():
    assert b"deep" in read("a.xml", f"<article><body>{'<tr><td>' * 49}deep{'</td></tr>' * 49}</body></article>")[0]
    assert b"deep\\nafter" in read("a.md", "- " * 15 + "deep\n\nafter")[0]


@given(st.lists(st.tuples(st.integers(0, 30), st.sampled_from(["A", "B", "A|B"])), unique_by=lambda pair: pair[0]))
@fuzzing
def test_concepts_are_related_at_their_closest_mentions(marks):
    lines = [f"1|t|{'a' * 31}", *(f"1\t{at}\t{at + 1}\ta\tT\t{concept}" for at, concept in marks), "1\tOn\tA\tB"]
    [task] = read_documents(Source.of_bytes("a.pubtator", "\n".join(lines).encode()), Purpose.EVERYTHING)
    numbered = list(enumerate(marks, 1))
    pairs = [(abs(a - b), i, j) for i, (a, x) in numbered for j, (b, y) in numbered if i != j and "A" in x and "B" in y]
    assert [(r.head, r.tail) for r in task.document.relations] == [(f"T{i}", f"T{j}") for _, i, j in sorted(pairs)[:1]]
