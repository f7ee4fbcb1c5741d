"""The manual: its examples run, its links lead somewhere, and its references are whole."""

import json
import re
import shutil
import socket
import threading
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit

import click
import pytest
import uvicorn

import kbner
from docs import make_cli
from kbner.cli import main
from kbner.kb.sources import DEFAULT_SOURCES, load_source
from kbner.ner.schedule import Schedule
from kbner.pipeline.comparison import protocol
from kbner.zones import crops
from tests import tiny
from tests.fewshot import conftest as endpoint
from tests.fewshot import test_local
from tests.kb.mock_registries import MockRegistries
from tests.manual import pages
from tests.manual.belongings import UNREGISTERED, fill_registries, write_belongings
from tests.manual.pages import PAGES, ROOT
from tests.manual.reader import Reader, words_of

service, llm = endpoint.service, test_local.llm

COMMANDS = dict(make_cli.commands())
# The commands in results.md need real data, and are only parsed. The others have a test of their own.
NOT_FOLLOWED = {"results.md", "tutorial.md", "other-domains.md", "discovery.md", "serving.md"}
every_page = pytest.mark.parametrize("page", PAGES.values(), ids=PAGES)


@pytest.fixture
def open_ports(monkeypatch):
    """Fail any look-up or connection but to these ports on loopback, which only the test's own servers join."""
    ports = set()

    def guard(owner, name, address_of):
        original = getattr(owner, name)

        def guarded(*arguments, **options):
            host, port, *_ = address_of(arguments)
            if host != "127.0.0.1" or port not in ports:
                pytest.fail(f"An example tried to reach {host}:{port}.")
            return original(*arguments, **options)

        monkeypatch.setattr(owner, name, guarded)

    guard(socket, "getaddrinfo", lambda arguments: arguments)
    guard(socket.socket, "connect", lambda arguments: arguments[1])
    monkeypatch.setenv("no_proxy", "*")
    return ports


@pytest.fixture(scope="module")
def registries():
    with MockRegistries() as running:
        yield fill_registries(running)


@pytest.fixture(scope="module")
def belongings(tmp_path_factory):
    return write_belongings(tmp_path_factory.mktemp("manual"))


@pytest.fixture(scope="module")
def model(tmp_path_factory, tiny_encoder, toy_corpus):
    """For the pages that train none. Its knowledge base lacks a tool, for `discover` to find."""
    folder = tmp_path_factory.mktemp("manual")
    db = tiny.write_db(folder / "kb.db", [name for name in tiny.TOOLS if name != UNREGISTERED])
    quick = {"epochs": 60, "readers": 1, "adversarial": False, "dropout": 0.1, "relation_epochs": 2}
    kbner.train(toy_corpus, folder / "model", db=db, encoder=tiny_encoder, **quick)
    return folder / "model"


@pytest.fixture
def stand_ins(monkeypatch, tmp_path, open_ports, registries, service):
    """Put loopback servers in the place of every default address, and the test's folder in that of the user's."""
    open_ports.update(urlsplit(url).port for url in (registries.base, service.url))
    for name in DEFAULT_SOURCES:
        for key in (urls := load_source(name).urls):
            monkeypatch.setitem(urls, key, registries.urls[key])
    monkeypatch.setenv("KBNER_ZENODO_URL", registries.base)
    monkeypatch.setenv("KBNER_EUROPEPMC_URL", registries.base)
    monkeypatch.setenv("KBNER_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("HOME", str(tmp_path))
    return dict.fromkeys(("https://llm.example.org/v1", "http://localhost:8000/v1"), service.url)


@pytest.fixture
def follow(request, cli, monkeypatch, tmp_path, belongings, stand_ins, registries, model):
    """Run a page's examples in order, as they are written. Training is cut short, and repeated less often."""

    def follow(name, *, epochs=1):
        full = Schedule.for_corpus

        def short(*given):
            is_train = (context := click.get_current_context(silent=True)) and context.command.name == "train"
            return replace(full(*given), epochs=epochs if is_train else 1, readers=1, adversarial=False, dropout=0.1)

        monkeypatch.setattr(Schedule, "for_corpus", short)
        monkeypatch.setattr(crops, "_FROZEN", replace(crops._FROZEN, epochs=1, least_steps=1))
        for constant, value in {"DEFAULT_SEEDS": (1,), "PAPER_SEEDS": (1,), "_PAPER_SPLITS": 1}.items():
            monkeypatch.setattr(protocol, constant, value)

        blocks = pages.blocks(PAGES[name])
        examples = "".join(block.text for block in blocks)
        shutil.copytree(belongings, tmp_path, dirs_exist_ok=True)
        if not re.search(r"^kbner harvest", examples, re.MULTILINE):
            registries.harvest()
        if re.search(r'[ "]model[ "\n]', examples) and not re.search(r"--out model\s", examples):
            shutil.copytree(model, "model")
        for local_llm in set(re.findall(r"HuggingFaceTB/[\w.-]+", examples)):
            config = Path(shutil.copytree(request.getfixturevalue("llm"), local_llm), "config.json")
            config.write_text(json.dumps(json.loads(config.read_text()) | {"max_position_embeddings": 4096}))
        reader = Reader(cli, monkeypatch, stand_ins)
        for block in blocks:
            reader.follow(block)
        return reader.printed

    return follow


def test_the_tutorial_leads_from_a_harvest_to_cards(follow):
    [papers_by_tool] = (printed for printed in follow("tutorial.md", epochs=60) if isinstance(printed, list))
    assert {"STAR", UNREGISTERED} <= dict(papers_by_tool).keys()
    assert "https://bio.tools/star" in Path("workflows.html").read_text(encoding="utf-8")
    assert any("star" in file.read_text() for file in Path("environments").iterdir())
    with kbner.KnowledgeBase("kb.db") as kb:
        assert UNREGISTERED in [entry.id for entry in kb.entries("imported")]


def test_another_domain_needs_only_a_list_and_texts(follow):
    follow("other-domains.md", epochs=40)
    assert kbner.load("lab-model").labels == ["Device", "Reagent"]
    assert "https://example.org/nanodrop" in Path("protocols.html").read_text(encoding="utf-8")


def test_the_discovery_loop_closes(follow):
    follow("discovery.md", epochs=40)
    assert kbner.load("model2").extract(f"We used {UNREGISTERED}.").mentions[0].links[0].source == "imported"


@pytest.mark.skipif(not shutil.which("curl"), reason="curl is not installed")
def test_the_service_answers_its_examples(follow, monkeypatch, request):
    run = uvicorn.Server.run

    def run_in_background(server, sockets):
        thread = threading.Thread(target=run, args=(server, [listener.dup() for listener in sockets]))
        thread.start()
        request.addfinalizer(thread.join)
        request.addfinalizer(lambda: setattr(server, "should_exit", True))

    monkeypatch.setattr(uvicorn.Server, "run", run_in_background)
    _, record, upload = follow("serving.md")
    assert all('"text": "STAR"' in json.dumps(found["mentions"]) for found in (record, *upload["documents"]))


@pytest.mark.parametrize("name", [name for name in PAGES if name not in NOT_FOLLOWED and pages.blocks(PAGES[name])])
def test_the_examples_run(name, follow):
    follow(name)


@pytest.mark.parametrize(("host", "is_open"), [("registry.invalid", True), ("127.0.0.1", False)])
def test_an_example_reaches_only_the_tests_own_servers(host, is_open, open_ports, registries):
    port = urlsplit(registries.base).port
    open_ports.update([port] * is_open)
    with pytest.raises(pytest.fail.Exception, match="tried to reach"):
        socket.create_connection((host, port))


def command_of(words):
    """Return the command that `kbner ...` names, if any, and the words after its name."""
    for length in (3, 2):
        if command := COMMANDS.get(" ".join(words[:length])):
            return command, words[length:]
    return None, words


def flags_of(*commands):
    return {"--help", *(flag for c in commands for option in c.params for flag in option.opts + option.secondary_opts)}


@every_page
def test_every_command_shown_parses_even_if_it_cannot_run_here(page, monkeypatch):
    monkeypatch.setenv("SLURM_ARRAY_TASK_ID", "3")
    blocks = pages.blocks(page)
    calls = [words_of(line)[0] for block in blocks if block.language == "sh" for line in pages.shell_lines(block)]
    for block in blocks:
        if block.language == "python":
            compile(block.text, page.name, "exec")
            calls += map(json.loads, re.findall(r'\["kbner".*?\]', block.text))
    for words in calls:
        if words[0] == "kbner":
            command, arguments = command_of(words)
            assert command, words
            command.make_context(command.name, arguments)


@every_page
def test_every_option_in_the_prose_exists(page):
    for span in pages.code_spans(page):
        command, _ = command_of(["kbner", *span.removeprefix("kbner ").split()])
        if command or span.startswith(("--", "kbner ")):
            known = flags_of(command) if command else flags_of(main, *COMMANDS.values())
            assert set(re.findall(r"--[a-z][\w-]*", span)) <= known, span


@every_page
def test_links_lead_somewhere(page):
    def is_there(link):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        return target.exists() and (not anchor or anchor in pages.anchors(target))

    assert [link for link in pages.links(page) if not is_there(link)] == []


def test_the_readme_lists_every_page():
    assert {f"docs/{name}" for name in PAGES if name != "README.md"} <= set(pages.links(PAGES["README.md"]))


def test_the_architecture_names_only_files_that_exist():
    paths = [span for span in pages.code_spans(PAGES["architecture.md"]) if re.fullmatch(r"[\w/]+(/|\.py)", span)]
    assert [path for path in paths if not (ROOT / "kbner" / path).exists() and not (ROOT / path).exists()] == []


def test_the_command_reference_is_current():
    assert make_cli.PAGE.read_text(encoding="utf-8") == make_cli.current_page(), "Run: python docs/make_cli.py"


def test_every_public_name_is_there_and_documented():
    spans = " ".join(pages.code_spans(PAGES["python.md"]))
    assert [name for name in kbner.__all__ if not re.search(rf"\b{getattr(kbner, name).__name__}\b", spans)] == []
