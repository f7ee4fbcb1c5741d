import json
import random
from dataclasses import replace
from pathlib import Path

import pytest
from lxml import etree

from kbner.commands.convert import command
from kbner.corpus.dataset import load_corpus
from kbner.corpus.jsonl import to_line
from kbner.corpus.outline import SECTION_CHOICES
from kbner.corpus.writers import FORMATS, open_writer
from kbner.document import Document, Mention
from kbner.errors import KbnerError
from kbner.pipeline.outputs import CARD_FORMATS
from tests.corpus.content import content, quoted, read

OUT = {"jsonl": "o.jsonl", "brat": "o", "prodigy": "o.jsonl", "label-studio": "o.json"}


def test_the_command_offers_what_the_library_has():
    choices = {option.name: tuple(getattr(option.type, "choices", ())) for option in command.params}
    assert (set(choices["output_format"]), choices["sections"]) == ({*FORMATS, *CARD_FORMATS}, SECTION_CHOICES)


@pytest.mark.parametrize("format", OUT)
def test_nested_mentions_and_relations_survive(cli, write, nested, format):
    assert cli("convert", write("in.jsonl", to_line(nested)), "--format", format, "--out", OUT[format]).exit_code == 0
    assert [content(document) for document in read(OUT[format])] == [content(nested)]
    assert cli("convert", OUT[format], "--format", "jsonl", "--out", "back.jsonl").exit_code == 0
    assert content(read("back.jsonl")[0]) == content(nested)


@pytest.mark.parametrize("format", OUT)
def test_random_spans_survive(format):
    generator, documents = random.Random(1), []
    for number in range(40):
        text = "".join(generator.choices(["ab", "1.2", " ", "\n", "\r\n", "𝛼", "\\n", "é", "-", "\t"], k=25))
        edges = {tuple(sorted(generator.sample(range(len(text) + 1), 2))) for _ in range(6)}
        spans = [(a, b) for a, b in sorted(edges) if text[a:b] == text[a:b].strip()]
        mentions = tuple(Mention(f"T{n}", "X", a, b, text[a:b]) for n, (a, b) in enumerate(spans))
        documents.append(Document(f"d{number:02}", text, mentions))
    with open_writer(format, Path(OUT[format]), gold=True) as write:
        for document in documents:
            write(document)
    assert list(map(content, read(OUT[format]))) == list(map(content, documents))


def test_conll_counts_what_it_drops(cli, write, nested):
    result = cli("convert", write("in.jsonl", to_line(nested)), "--format", "conll")
    assert "v\tO\n2.7.10a\tB-Version\n.\tO\n\nSee\tO\n" in result.stdout
    assert "overlapping mentions dropped: 2; relations dropped: 2" in result.stderr
    assert [label for label, _ in quoted(read(write("o.conll", result.stdout))[0])] == ["Tool", "Version", "Biblio"]


@pytest.fixture
def predicted(write, nested):
    scored = replace(nested, mentions=tuple(replace(mention, score=0.5) for mention in nested.mentions))
    return write("in.jsonl", to_line(Document("z", "Nothing.")) + to_line(scored))


def test_prodigy_suggestions_train_only_once_accepted(cli, write, nested, predicted):
    tasks = [json.loads(line) for line in cli("convert", predicted, "--format", "prodigy").stdout.splitlines()]
    assert [task["meta"]["document_id"] for task in tasks] == ["z", "paper"]
    for span in tasks[1]["spans"]:
        first, last = (tasks[1]["tokens"][span[key]] for key in ("token_start", "token_end"))
        assert (first["start"], last["end"], span["score"]) == (span["start"], span["end"], 0.5)
    with pytest.raises(KbnerError, match="nobody has reviewed"):
        load_corpus(write("p.jsonl", "\n".join(map(json.dumps, tasks))))
    tasks[1]["answer"] = "accept"
    (document,) = load_corpus(write("p.jsonl", "\n".join(map(json.dumps, tasks)))).train
    assert content(document) == content(nested)


def test_label_studio_suggestions_train_only_once_submitted(cli, write, nested, predicted):
    result = cli("convert", predicted, "--format", "label-studio", "--out", "tasks.json")
    assert "tasks.config.xml" in result.stderr
    configuration = etree.parse("tasks.config.xml")
    assert configuration.xpath("//Label/@value") == ["Biblio", "Tool", "Version", "Workflow-Name"]
    assert configuration.xpath("//Relation/@value") == ["Synonym", "VersionOf"]
    with pytest.raises(KbnerError, match="nobody has reviewed"):
        load_corpus("tasks.json")
    assert json.loads(cli("evaluate", predicted, "tasks.json", "--json").stdout)["strict"]["Overall"]["f1"] == 100
    tasks = json.loads(Path("tasks.json").read_text())
    tasks[1]["annotations"] = tasks[1]["predictions"]
    (document,) = load_corpus(write("export.json", json.dumps(tasks))).train
    assert content(document) == content(nested)


def test_a_paper_among_annotated_files_is_not_passed_off_as_done(cli, write, nested):
    result = cli("convert", write("a.jsonl", to_line(nested)), write("b.txt", "We ran STAR."), "--format", "prodigy")
    assert "answer" not in json.loads(result.stdout.splitlines()[1])


def test_text_holds_what_would_be_mined(cli, write):
    write("p.txt", "Title\nIntroduction\nWhy.\nMethods\nHow.\nResults\nWhat.\n")
    assert cli("convert", "p.txt", "--format", "text", "--sections", "methods").stdout == "Title\nMethods\nHow.\n"
    cli("convert", "p.txt", "--format", "text", "--out", "o")
    assert Path("o/p.txt").read_bytes() == Path("p.txt").read_bytes()


def test_a_bad_input_is_named_and_the_rest_are_written(cli, write):
    result = cli("convert", write("a.txt", "A"), write("b.xml", "<p>"), write("c.md", "C"), "--format", "jsonl")
    assert (result.exit_code, len(result.stdout.splitlines())) == (1, 2)
    assert "b.xml is not well-formed" in result.stderr
    assert cli("convert", "b.xml", "--format", "jsonl", "--out", "o.jsonl").exit_code == 1
    assert not Path("o.jsonl").exists()


@pytest.mark.parametrize("format", FORMATS)
def test_nothing_is_overwritten(cli, write, format):
    assert cli("convert", write("a.txt", "A"), "--format", format, "--out", "a.txt").exit_code == 2
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("a.txt", "A")]
