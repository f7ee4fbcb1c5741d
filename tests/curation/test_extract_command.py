import json
from pathlib import Path

import pytest

import kbner
from kbner.commands.options import FORMATS
from kbner.pipeline.model import Model
from tests import tiny

TEXT = "The reads were mapped with STAR 2.7.10a. An R script ran both projects."


@pytest.fixture
def papers():
    Path("papers").mkdir()
    for number in range(3):
        Path(f"papers/p{number}.txt").write_text(f"{TEXT} We used {tiny.TOOLS[number + 1]}.")
    return "papers"


def linked(output):
    return {m["text"]: [link["id"] for link in m["links"]] for m in json.loads(output)["mentions"]}


def test_a_model_links_from_its_own_snapshot(cli, toy_model):
    result = cli("extract", toy_model, "-", input=TEXT)
    assert linked(result.stdout) == {"reads": [], "STAR": ["STAR"], "2.7.10a": []}
    assert list(kbner.load(toy_model).link_kinds) == ["Tool"]


def test_another_knowledge_base_and_other_labels_can_be_linked(cli, toy_model):
    db = tiny.write_db(Path("new.db"), ["star", "BWA"])
    assert linked(cli("extract", toy_model, "-", "--db", db, input=TEXT).stdout)["STAR"] == ["star"]
    assert linked(cli("extract", toy_model, "-", "--link", "Data", input=TEXT).stdout)["STAR"] == []
    for wrong, complaint in (("Tools", "no label 'Tools'"), ("Tool=toy", "no kind 'toy'")):
        result = cli("extract", toy_model, "-", "--link", wrong, input=TEXT)
        assert result.exit_code == 2 and complaint in result.stderr


def test_a_model_that_learnt_no_links_goes_by_its_labels_roles(toy_model, toy_db):
    trained = kbner.load(toy_model)
    assert list(Model(trained.taggers, None, {}).with_knowledge_base(toy_db).link_kinds) == ["Tool"]


def test_an_ensemble_links_too(toy_model):
    kbner.ensemble([toy_model, toy_model], "both")
    assert [link.id for m in kbner.load("both").extract(TEXT).mentions for link in m.links] == ["STAR"]


@pytest.mark.parametrize("format", FORMATS)
def test_every_format_holds_every_paper_and_overwrites_nothing(cli, toy_model, papers, format):
    assert cli("extract", toy_model, papers, "--format", format, "--out", "out").exit_code == 0
    files = sorted(Path("out").iterdir()) if Path("out").is_dir() else [Path("out")]
    written = b"".join(file.read_bytes() for file in files)
    assert all(name in written for name in (b"BWA", b"Trimmomatic", b"Galore"))
    assert not list(Path().glob(".*"))
    assert cli("extract", toy_model, papers, "--format", format, "--out", "out").exit_code == 2
    assert written == b"".join(file.read_bytes() for file in files)


@pytest.mark.parametrize(
    ("out", "opening"),
    [("a.HTML", b"<!doctype"), ("a.csv", b"\xef\xbb\xbfdocument,"), ("a.db", b"SQLite"), ("a.yml", b"#"), ("a", b"{")],
)
def test_the_ending_chooses_the_format(cli, toy_model, out, opening):
    cli("extract", toy_model, "-", "--out", out, input=TEXT)
    assert Path(out).read_bytes().lstrip().startswith(opening)


@pytest.mark.parametrize("options", [["--out", "a.xlsx"], ["--format", "sqlite"], ["--out", "a.yml"]])
def test_an_impossible_output_is_a_wrong_call(cli, toy_model, papers, options):
    assert cli("extract", toy_model, papers, *options).exit_code == 2
    assert [path.name for path in Path().iterdir()] == ["papers"]


def test_only_the_methods_are_mined_on_request(cli, toy_model):
    Path("p.md").write_text("# A title\n\n## Introduction\n\nWe used BWA.\n\n## Methods\n\nWe used STAR.\n")
    assert {"BWA", "STAR"} & set(linked(cli("extract", toy_model, "p.md", "--sections", "methods").stdout)) == {"STAR"}


def test_a_bad_paper_is_named_and_the_rest_are_written(cli, toy_model, papers):
    Path("papers/p1.txt").write_bytes(b"\xff\xfe")
    result = cli("extract", toy_model, papers, "--out", "out.jsonl")
    assert (result.exit_code, "p1.txt" in result.stderr) == (1, True)
    assert len(Path("out.jsonl").read_text().splitlines()) == 2
    assert cli("extract", toy_model, "papers/p1.txt", "--out", "none.html").exit_code == 1
    assert not Path("none.html").exists()


def test_an_interrupted_run_resumes_to_the_same_result(cli, toy_model, papers, monkeypatch):
    cli("extract", toy_model, papers, "--out", "whole.html")
    read, extract_many = [], Model.extract_many

    def interrupted(model, documents, **options):
        for document in documents:
            read.append(document.id)
            if len(read) == 3:
                raise KeyboardInterrupt
            yield from extract_many(model, [document], **options)

    monkeypatch.setattr(Model, "extract_many", interrupted)
    assert "Run the same command" in cli("extract", toy_model, papers, "--out", "out.html").stderr
    assert not Path("out.html").exists()
    assert cli("extract", toy_model, papers, "--out", "out.html").exit_code == 0
    assert read == ["p0", "p1", "p2", "p2"]
    assert Path("out.html").read_bytes() == Path("whole.html").read_bytes()
    assert not list(Path().glob(".*"))

    read.clear()
    cli("extract", toy_model, papers, "--out", "again.html")
    cli("extract", toy_model, papers, "--out", "again.html", "--threshold", "0.9")
    assert read[3:] == ["p0", "p1", "p2"]
