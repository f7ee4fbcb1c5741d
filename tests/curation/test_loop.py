import csv
import json
from dataclasses import replace
from pathlib import Path

import pytest

import kbner
from kbner.document import Document
from kbner.kb.snapshot import Snapshot
from kbner.pipeline.baseline import Reading
from kbner.pipeline.curation.check import check
from kbner.pipeline.curation.discover import discover
from kbner.pipeline.curation.prelabel import ModelSuggester
from kbner.pipeline.passages import cut, passage_spans
from tests import tiny
from tests.curation.papers import paper

KNOWN = [name for name in tiny.TOOLS if name not in ("Trimmomatic", "FastQC")]


@pytest.fixture(scope="module")
def lacking_model(tmp_path_factory, tiny_encoder, toy_corpus):
    """A model whose corpus has two tools that its knowledge base lacks."""
    folder = tmp_path_factory.mktemp("lacking")
    db = tiny.write_db(folder / "kb.db", KNOWN)
    kbner.train(toy_corpus, folder / "model", db=db, encoder=tiny_encoder, epochs=40, dropout=0.1, holdout=0.3)
    return folder / "model"


def read_sheet(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_a_marked_sheet_teaches_the_knowledge_base(cli, lacking_model, toy_corpus):
    db = tiny.write_db(Path("lacking.db"), KNOWN)
    assert cli("discover", lacking_model, toy_corpus, "--out", "new.csv").exit_code == 0
    rows = read_sheet("new.csv")
    assert {row["name"] for row in rows[:2]} == {"Trimmomatic", "FastQC"}
    assert all(row["name"] in row["example 1"] and row["name"] not in KNOWN for row in rows)

    unmarked = cli("kb", "import", "new.csv", "--db", db)
    assert (unmarked.exit_code, "No row" in unmarked.stderr) == (1, True)
    with Path("new.csv").open("w", newline="") as file:
        sheet = csv.DictWriter(file, rows[0], delimiter=";")
        sheet.writeheader()
        sheet.writerows(row | {"accept": "Yes" if row["name"] == "FastQC" else ""} for row in rows)
    assert cli("kb", "import", "new.csv", "--db", db).exit_code == 0
    assert set(cli("kb", "export", "--db", db).stdout.splitlines()) == {*KNOWN, "FastQC"}
    again = {row["name"] for row in json.loads(cli("discover", lacking_model, toy_corpus, "--db", db, "--json").stdout)}
    assert "Trimmomatic" in again and "FastQC" not in again


def test_discover_resumes_and_goes_on_past_a_paper_that_the_model_fails_on(cli, lacking_model, monkeypatch):
    for number in range(3):
        Path(f"p{number}.txt").write_text("We used FastQC.")
    read, extract_many, faults = [], kbner.Model.extract_many, {"p2": KeyboardInterrupt}

    def faulty(model, documents, **options):
        for document in documents:
            if document.id in faults:
                raise faults[document.id]
            read.append(document.id)
            yield from extract_many(model, [document], **options)

    monkeypatch.setattr(kbner.Model, "extract_many", faulty)
    command = ("discover", lacking_model, "p0.txt", "p1.txt", "p2.txt", "--out", "new.csv")
    assert "Run the same command" in cli(*command).stderr
    faults["p2"] = ValueError
    result = cli(*command)
    assert (result.exit_code, "p2.txt" in result.stderr, read) == (1, True, ["p0", "p1"])
    assert [(row["name"], row["papers"]) for row in read_sheet("new.csv")] == [("FastQC", "2")]


def test_a_dash_is_standard_output(cli, toy_db):
    assert "STAR" in cli("kb", "export", "--db", toy_db, "--out", "-").stdout.splitlines()
    assert not Path("-").exists()


def test_only_a_clear_yes_is_imported(cli):
    Path("s.csv").write_text("name,accept\nAlpha,x\nBeta\nGamma,no\nDelta,TRUE\n")
    cli("kb", "import", "s.csv")
    assert cli("kb", "export").stdout.split() == ["Alpha", "Delta"]
    Path("s.csv").write_text("name,accept\nOmega,yes\nBeta,ask the author\n")
    assert "line 3" in cli("kb", "import", "s.csv").stderr
    assert cli("kb", "export").stdout.split() == ["Alpha", "Delta"]


def test_names_in_more_papers_rank_first_with_their_evidence(toy_db):
    with kbner.KnowledgeBase(toy_db) as knowledge_base:
        snapshot = Snapshot.of(knowledge_base)
    documents = [
        paper("[Tool KelpScan] (https://example.org/kelp) and a [Tool custom script]. [Tool Bowtie3].", [], id="a"),
        paper("The [Tool kelpscan package], a [Tool custom script], [Tool Salmon] and [Data mud].", [], id="b"),
    ]
    result = discover(documents, snapshot, ["Tool"])
    assert [row.name for row in result.found] == ["KelpScan", "Bowtie3", "custom script"]
    first, second, _ = result.found
    assert (first.papers, first.spellings, first.homepage) == (2, ("kelpscan",), "https://example.org/kelp")
    assert second.nearest == ("Bowtie2 (imported:Bowtie2)",)
    assert result.doubtful == 1
    assert "Salmon" in [row.name for row in discover(documents, snapshot, ["Tool"], with_doubtful=True).found]


def test_passages_keep_every_mention_and_leave_out_skipped_text():
    document = paper()
    document = replace(document, text=document.text + "\nReferences", skipped=((len(document.text), 10**6),))
    passages = list(cut(document, passage_spans(document)))
    assert len(passages) > 1
    assert tiny.found(document) == [item for passage in passages for item in tiny.found(passage)]
    assert "".join(p.text for p in passages).split()[-1] == "2024a."


def test_the_knowledge_base_alone_marks_names_and_no_plain_words(cli, toy_db):
    text = "An R script ran both projects. We used Trim Galore and kallisto (https://example.org/STAR)."
    result = cli("prelabel", "-", "--db", toy_db, "--format", "prodigy", "--label", "Program", input=text)
    spans = json.loads(result.stdout)["spans"]
    assert [(text[s["start"] : s["end"]], s["label"]) for s in spans] == [
        ("Trim Galore", "Program"),
        ("kallisto", "Program"),
    ]


def test_the_least_certain_passage_is_worth_most(toy_model):
    suggester = ModelSuggester(kbner.load(toy_model))
    texts = ("We used STAR. We used BWA.", "Zq7 xylo STAR-like 9.9 mapped qq reads Vv.")
    sure, unsure = (next(suggester.passages([Document("d", text)]))[0] for text in texts)
    assert unsure > sure


def test_corrections_train_a_model_that_suggests_the_next_passages(cli, toy_db, tiny_encoder):
    truth = tiny.toy_documents(40, seed=5, length=4)
    by_text = {document.text: document for document in truth}
    tiny.write_jsonl(Path("papers.jsonl"), [replace(document, mentions=(), relations=()) for document in truth])
    cli("prelabel", "papers.jsonl", "--db", toy_db, "--format", "label-studio", "--limit", 25, "--out", "tasks.json")
    train = ("train", "tasks.json", "--db", toy_db, "--encoder", tiny_encoder, "--epochs", 30, "--dropout", 0.1)
    assert "nobody has reviewed" in cli(*train, "--out", "unreviewed").stderr

    tasks = json.loads(Path("tasks.json").read_text())
    for task in tasks:
        added = [m for m in by_text[task["data"]["text"]].mentions if m.label == "Version"]
        regions = [{"type": "labels", "value": {"start": m.start, "end": m.end, "labels": [m.label]}} for m in added]
        task["annotations"] = [{"result": task["predictions"][0]["result"] + regions}]
    Path("tasks.json").write_text(json.dumps(tasks))
    assert cli(*train, "--out", "model").exit_code == 0
    found = kbner.load("model").extract("The reads were mapped with STAR 0.39.")
    assert tiny.found(found) == [("Tool", "STAR"), ("Version", "0.39")]

    cli("prelabel", "papers.jsonl", "--model", "model", "--exclude", "tasks.json", "--format", "brat", "--out", "next")
    offered = {file.read_text() for file in Path("next").glob("*.txt")}
    assert offered == by_text.keys() - {task["data"]["text"] for task in tasks}


def test_check_passes_on_like_papers_and_fires_when_names_stop_linking(cli, lacking_model):
    like = tiny.write_jsonl(Path("like.jsonl"), tiny.toy_documents(10, seed=9))
    unlike = tiny.write_jsonl(Path("unlike.jsonl"), tiny.toy_documents(10, tools=["Trimmomatic", "FastQC", "STAR"]))
    assert cli("check", lacking_model, like).exit_code == 0
    result = cli("check", lacking_model, unlike, "--json")
    report = json.loads(result.stdout)
    assert (result.exit_code, report["retraining_due"], report["comparisons"][0]["verdict"]) == (1, True, "fallen")
    assert "Retraining is due" in result.stderr
    assert cli("check", lacking_model, unlike, "--reference", unlike).exit_code == 0


def test_the_baseline_comes_from_the_documents_kept_apart(toy_model):
    card = kbner.load(toy_model).card
    assert card["scores"]["dev"]["on"].startswith(f"{len(card['baseline'])} held-out documents")


def test_chance_and_quiet_weeks_do_not_call_for_retraining():
    def papers(count, linked, score):
        return [Reading(10, linked, 10, 10 * score, 10 * score**2)] * count

    baseline = papers(20, 7, 0.9)
    assert not check(baseline, papers(1, 5, 0.9)).retraining_due
    assert check(baseline, papers(20, 5, 0.9)).retraining_due
    assert check(baseline, papers(20, 7, 0.7)).retraining_due
    assert not check(baseline, papers(2000, 9, 0.88)).retraining_due
    assert {each.verdict for each in check(baseline, []).comparisons} == {"too few names"}
