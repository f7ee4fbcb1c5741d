"""Few-shot models and arms, against a real HTTP server."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

import kbner
from kbner.pipeline.few_shot import few_shot
from tests import tiny

KEY = "key-for-this-test-0123456789"
TEXT = "The reads were mapped with STAR. An R script ran kallisto."


@pytest.fixture
def make(service, toy_corpus):
    return lambda **options: few_shot(toy_corpus, "model", **{"llm": "toy", "endpoint": service.url} | options)


def test_a_few_shot_folder_extracts_and_links_like_any_model(cli, service, toy_corpus, toy_db):
    Path("meanings.toml").write_text('\ufeffTool = "a program"\r\n')
    options = ("--endpoint", service.url, "--shots", 10, "--definitions", "meanings.toml", "--hints", "--db", toy_db)
    made = cli("few-shot", toy_corpus, "--llm", "toy", *options, "--out", "model")
    assert made.exit_code == 0 and "no definition: Data, Version" in made.stderr
    result = cli("extract", "model", "-", input=TEXT)
    mentions = json.loads(result.stdout)["mentions"]
    assert [(m["text"], m["start"], m["links"][0]["id"]) for m in mentions] == [
        ("STAR", 27, "STAR"),
        ("kallisto", 49, "kallisto"),
    ]
    assert "2 of 4 answers were dropped (2 not in the text)" in result.stderr
    [messages] = [q["messages"] for q in service.asked if "with STAR." in q["messages"][-1]["content"]]
    assert len(messages) == 21 and "Tool: a program" in messages[0]["content"]
    assert "mapped with" in messages[-3]["content"] and messages[-1]["content"].endswith("Known names: STAR")

    assert cli("extract", "model", "-", input=TEXT).stdout == result.stdout
    assert len(service.asked) == 2
    smaller = tiny.write_db(Path("smaller.db"), ["STAR"])
    assert "kallisto" in cli("discover", "model", "-", "--db", smaller, input=TEXT).stdout
    assert cli("ensemble", "model", "model", "--out", "both").exit_code == 2


def test_an_endpoint_needs_no_torch(make):
    make()
    program = (
        f"import sys, kbner; print(kbner.load('model').extract({TEXT!r}).mentions[0].text, 'torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "STAR False\n"


@pytest.mark.parametrize(
    "fault",
    [
        (429, "Slow down"),
        (200, "<html>Sign in</html>"),
        (200, '{"choices": []}'),
        (200, '{"choices": [{"message": {"content": null}}]}'),
        (200, '{"choices": [{"message": {"content": " "}, "finish_reason": "length"}]}'),
        (200, " " * 1_100_000),
    ],
    ids=range(6),
)
def test_a_failed_call_is_retried_then_reported_and_never_cached(make, service, fault):
    model = make()
    service.faults.extend([fault] * 7)
    with pytest.raises(kbner.KbnerError, match="no answer in 4 tries"):
        model.extract("We used STAR.")
    assert tiny.found(model.extract("We used STAR.")) == [("Tool", "STAR")]
    assert len(service.asked) == 8


def test_a_paper_with_no_reply_is_skipped_and_not_written_as_empty(cli, make):
    make()
    Path("in.jsonl").write_text('{"text": "We used BWA. It was overloaded."}\n{"text": "We used STAR."}\n')
    result = cli("extract", "model", "in.jsonl")
    assert [json.loads(line)["id"] for line in result.stdout.splitlines()] == ["in-2"]
    assert result.exit_code == 1 and result.stderr.count("in.jsonl:1") == 1 and "status 503" in result.stderr


def test_a_key_goes_only_where_the_environment_says_and_is_never_shown(cli, make, service, monkeypatch):
    monkeypatch.setenv("KBNER_LLM_KEY", KEY)
    Path("netrc").write_text("machine 127.0.0.1 login someone password private")
    monkeypatch.setenv("NETRC", "netrc")
    make().extract("We used BWA.")
    monkeypatch.setenv("KBNER_LLM_ENDPOINT", service.url + "/other")
    kbner.load("model").extract("We used Salmon.")
    monkeypatch.setenv("KBNER_LLM_ENDPOINT", service.url + "/")
    kbner.load("model").extract("We used STAR.")
    assert service.keys == [None, None, f"Bearer {KEY}"]

    for status, code in ((401, 2), (400, 1), (307, 2)):
        service.faults[:] = [(status, f"Your key {KEY} is wrong")] * 2
        result = cli("extract", "model", "-", input="Something new.")
        assert result.exit_code == code and f"status {status}" in result.stderr and KEY not in result.output
    assert not any(KEY.encode() in file.read_bytes() for file in Path().rglob("*") if file.is_file())
    monkeypatch.setenv("KBNER_LLM_KEY", f"{KEY}\nmore")
    result = cli("extract", "model", "-", input="Something new.")
    assert result.exit_code == 2 and KEY not in result.output


def test_a_folder_alone_cannot_send_text_to_another_machine(cli, make, service, monkeypatch):
    make()
    monkeypatch.setattr("kbner.fewshot.endpoint.is_loopback", lambda host: False)
    result = cli("extract", "model", "-", input=TEXT)
    assert result.exit_code == 2 and "set KBNER_LLM_ENDPOINT" in result.stderr and not service.asked


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (["--endpoint", f"http://me:{KEY}@127.0.0.1/v1"], "login or a query"),
        (["--endpoint", f"http://127.0.0.1/v1?key={KEY}"], "login or a query"),
        (["--endpoint", "127.0.0.1:8000"], "not a web address"),
        (["--shots", "51"], "from 0 to 50"),
        (["--hints"], "knowledge base"),
        (["--definitions", "missing.toml"], "do not exist"),
    ],
)
def test_wrong_calls(cli, toy_corpus, service, options, complaint):
    result = cli("few-shot", toy_corpus, "--llm", "toy", "--endpoint", service.url, *options, "--out", "model")
    assert result.exit_code == 2 and complaint in result.stderr and KEY not in result.output
    assert not Path("model").exists()


def test_an_arm_scores_what_extract_would_and_a_failure_scores_nothing(service, toy_corpus, tiny_encoder):
    Path("arms.toml").write_text(
        f'[defaults]\nepochs = 2\n[arms.trained]\n[arms.asked]\nllm = "toy"\nendpoint = "{service.url}"\n'
        '[arms.both]\nvote = ["trained", "asked"]'
    )
    documents = tiny.toy_documents(2, seed=5, sentences=[f"Today {sentence}" for sentence in tiny.SENTENCES])
    test = tiny.write_jsonl(Path("test.jsonl"), documents)
    call = {"encoder": tiny_encoder, "arms": "arms.toml", "test": test, "seeds": [1, 2]}
    service.faults.extend([(500, "Down")] * 100)
    with pytest.raises(kbner.KbnerError, match="no answer"):
        kbner.compare(toy_corpus, "out", **call, only=["asked"])
    assert not Path("out/report.html").exists()

    service.faults.clear()
    comparison = kbner.compare(toy_corpus, "out", **call)
    assert not any("Today" in message["content"] for q in service.asked for message in q["messages"][:-1])
    model = few_shot(toy_corpus, "model", llm="toy", endpoint=service.url)
    scores = kbner.evaluate(test, tiny.write_jsonl(Path("found.jsonl"), model.extract_many(documents)))
    figures = comparison.arms[1].figures
    assert figures["Overall"]["strict"].mean == pytest.approx(scores.overall.f1("strict"))
    assert (figures["Tool"]["strict"].mean, figures["Data"]["strict"].mean) == (100, 0)
    assert "answers were dropped (24 not in the text)" in Path("out/report.html").read_text()


@pytest.mark.parametrize(
    ("table", "complaint"), [("shots = 10", "for an arm with llm"), ("llm = 'toy'\nepochs = 3", "without llm")]
)
def test_an_arm_either_trains_or_asks(toy_corpus, table, complaint):
    Path("arms.toml").write_text(f"[arms.a]\n{table}")
    with pytest.raises(kbner.KbnerError, match=complaint):
        kbner.compare(toy_corpus, "out", arms="arms.toml")


def test_it_can_be_served_and_can_prelabel(cli, make, toy_db):
    client = pytest.importorskip("fastapi.testclient")
    from kbner.serve.app import create_app

    with client.TestClient(create_app(make(db=toy_db)), base_url="http://localhost") as served:
        assert served.post("/extract", json={"text": TEXT}).json()["mentions"][0]["text"] == "STAR"
        assert served.post("/extract", json={"text": "It was overloaded."}).is_error
    Path("paper.txt").write_text(TEXT)
    assert cli("prelabel", "paper.txt", "--model", "model", "--format", "jsonl", "--out", "tasks.jsonl").exit_code == 0
    assert '"text": "kallisto"' in Path("tasks.jsonl").read_text()
