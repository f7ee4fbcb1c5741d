import csv
import io
import json
from dataclasses import replace
from pathlib import Path

import pytest

from kbner.kb.entry import Entry, Name
from kbner.kb.store import KnowledgeBase
from tests.kb.mock_registries import entries, names


@pytest.fixture
def imported(cli):
    def run(file_name, content, *options):
        Path(file_name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return cli("kb", "import", file_name, *options)

    return run


@pytest.mark.parametrize(
    ("file_name", "content"),
    [
        ("a.csv", "name,kind\nSTAR,command-line tool\nMüller Atlas,Gazetteer\n"),
        ("a.CSV", "\ufeffName ; Kind\r\n\r\nSTAR ; Command line tool\r\n;\r\nMüller\xa0Atlas;Gazetteer"),
        ("a.csv", "sep=;\nTools\n\nType;Tool name;Notes\ncommand-line tool;STAR;a, b\nGazetteer;Müller Atlas;\n"),
        ("a.csv", ',"name","kind",\r0,"STAR","command-line tool",\r1,"Müller Atlas","Gazetteer",\r'),
        ("a.csv", "name,kind\nSTAR,command-line tool\nname,kind\nMu\u0308ller Atlas,Gazetteer\n"),
        ("a.txt", "name\tlabel\nSTAR\tcommand-line tool\nMüller Atlas\tGazetteer\n"),
        ("a.tsv", "name\tkind\nSTAR\tcommand-line tool\nMüller Atlas\tGazetteer\n"),
        ("a.jsonl", '{"Name":"STAR","kind":"command-line tool"}\n\n{"name":"Müller Atlas","kinds":["Gazetteer"]}'),
        ("a.json", '[\n{"name":"STAR","type":"command-line tool"},\n{"name":"Müller Atlas","type":"Gazetteer"}\n]'),
        (
            "patterns.jsonl",
            '{"label":"command-line tool","pattern":"STAR"}\n'
            '{"label":"Gazetteer","pattern":[{"ORTH":"Müller"},{"text":"Atlas"}]}\n',
        ),
    ],
)
def test_a_list_reads_the_same_however_it_was_saved(imported, file_name, content):
    assert imported(file_name, content).exit_code == 0
    assert [(entry.name, entry.kinds) for entry in entries("imported").values()] == [
        ("Müller Atlas", ("Gazetteer",)),
        ("STAR", ("command-line tool",)),
    ]


def test_a_text_file_is_one_name_a_line_whatever_it_holds(imported):
    expected = ["#hash", "1,2-dichloroethane", "C++", "NA", "a;b", "name", 'say "hi"']
    imported("a.txt", "\r\n\r\n".join(f"  {name} " for name in expected))
    assert names() == expected


def test_commas_in_a_tsv_file_are_part_of_the_name(imported):
    imported("a.tsv", "name\n1,2-dichloroethane\n")
    assert names() == ["1,2-dichloroethane"]


@pytest.mark.parametrize("content", ["Tools\n\nname\nWeave\n", "Tools\nName,Notes\nWeave,x\n"])
def test_a_title_that_could_be_a_heading_is_passed_over_and_reported(imported, content):
    assert "1 row(s) above it are left out" in imported("a.csv", content).stderr
    assert names() == ["Weave"]


def test_a_single_column_needs_no_header_and_keeps_common_words(imported):
    assert "'Weave', is read as a name" in imported("a.csv", 'Weave\nText\n"Knot"\n').stderr
    assert names() == ["Knot", "Text", "Weave"]


def test_patterns_are_spelt_out_grouped_by_id_and_rules_reported(imported):
    rows = [
        {
            "label": "TOOL",
            "id": "w",
            "pattern": [{"LOWER": "weave"}, {"TEXT": "-", "OP": "?"}, {"LOWER": {"IN": ["a", "b"]}}],
        },
        {"label": "TOOL", "id": "w", "pattern": "WV"},
        {"label": "TOOL", "pattern": [{"TEXT": {"REGEX": "v[0-9]"}}]},
        {"label": "TOOL", "pattern": [{"LOWER": "version"}, {"LIKE_NUM": True}]},
        {"text": "Loom", "answer": "accept"},
        {"text": "the", "answer": "reject"},
    ]
    result = imported("a.jsonl", "\n".join(map(json.dumps, rows)))
    assert names() == ["Loom", "WV", "weave a", "weave b", "weave-a", "weave-b"]
    assert list(entries("imported")) == ["Loom", "w"]
    assert "2 row(s) with a rule for a pattern, not a name: line 3, 4" in result.stderr
    assert "not accepted in Prodigy: line 6" in result.stderr


def test_a_named_column_aliases_and_rows_without_a_name(imported):
    result = imported("a.csv", 'Gene,Synonyms,Score\nTP53,"p53; LFS1",3\n,orphan,1\n', "--column=gene")
    assert entries("imported")["TP53"].names == (Name("TP53"), Name("LFS1", "alias"), Name("p53", "alias"))
    assert "with no name: line 3" in result.stderr and "not imported: Score" in result.stderr


@pytest.mark.parametrize(
    ("file_name", "content", "message"),
    [
        ("a.txt", "\n \n", "holds no names"),
        ("a.csv", "name,kind\n", "holds no names"),
        ("a.txt", "Müller".encode("latin-1"), "UTF-8"),
        ("a.txt", "STAR".encode("utf-16-le"), "UTF-8"),
        ("a.txt", "ok\n" + "x" * 501, "line 2: a name is longer"),
        ("a.csv", "gene;score\nTP53;1\n", "--column"),
        ("a.csv", "name,kind\nok,x\n1,2-dichloroethane,solvent\n", "line 3: there are more cells"),
        ("a.csv", 'name,kind\n"open,x\nlost,y\n', "line 2: a quote"),
        ("a.jsonl", '{"name": "ok"}\n{"name": }\n', "line 2: this is not JSON"),
        ("a.jsonl", '{"name": "ok"}\n{"gene": "TP53"}\n', "line 2: a record has no"),
        ("a.jsonl", '{"name": {"en": "x"}}\n', "line 1: text was expected"),
    ],
)
def test_a_bad_file_gets_one_line_and_makes_nothing(imported, file_name, content, message):
    result = imported(file_name, content)
    assert result.exit_code == 1 and message in result.stderr.splitlines()[-1]
    assert not Path("kb.db").exists()


def test_importing_adds_and_only_sync_retires(imported):
    imported("a.csv", "name,kind\nWeave,library\nKnot,\n")
    assert json.loads(imported("a.txt", "Weave\nLoom\n", "--json").stdout)["runs"][0]["added"] == 1
    assert names() == ["Knot", "Loom", "Weave"] and entries("imported")["Weave"].kinds == ("library",)
    imported("b.txt", "Spin\n", "--source=lab")
    imported("a.txt", "Weave\n", "--sync")
    assert names() == ["Spin", "Weave"]
    assert imported("a.txt", "Weave\n", "--source=biotools").exit_code == 2


@pytest.mark.parametrize("format", ["text", "csv", "tsv", "jsonl"])
def test_an_export_reads_back(harvested, cli, format):
    awkward = (Name("=SUM(A1)"), Name("'-x; y, z", "alias"), Name("+plus", "binary"))
    with KnowledgeBase("kb.db") as kb:
        kb.import_entries([Entry("", "odd", awkward, ("a, b",), '@say "hi"', dois=("10.1000/a;b",))], source="lab")
    assert cli("kb", "export", f"--out=all.{format}").exit_code == 0
    assert cli("kb", "export", f"--out=all.{format}").exit_code == 2
    with KnowledgeBase("copy.db", create=True) as copy:
        copy.import_file(f"all.{format}")
    assert names("copy.db") == names()
    if format != "text":
        copies = entries("imported", "copy.db")
        for (source, id), entry in entries().items():
            references = tuple(sorted({*entry.cross_references, (source, id)}))
            assert copies[f"{source}:{id}"] == replace(
                entry, source="imported", id=f"{source}:{id}", cross_references=references
            )


def test_exported_cells_are_never_formulas(imported, cli):
    imported("a.txt", "=1+1\n@cmd\n")
    assert cli("kb", "export").stdout == "=1+1\n@cmd\n"
    rows = list(csv.reader(io.StringIO(cli("kb", "export", "--format=csv").stdout)))
    assert [row[0] for row in rows] == ["name", "'=1+1", "'@cmd"]
