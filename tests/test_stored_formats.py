"""What kbner stores must stay readable, so the shape of each format is pinned in stored_formats.json.

If a shape has to change, raise that format's version and keep reading the old one.
"""

import json
import sqlite3
from contextlib import closing
from pathlib import Path
from zipfile import ZipFile

import onnx
import pytest
from safetensors import safe_open

import kbner
from kbner.kb.entry import Entry, Name
from kbner.kb.snapshot import Snapshot
from kbner.pipeline.comparison.store import RunStore
from kbner.pipeline.zones.train import train_zones
from tests import tiny
from tests.zones.papers import paper

PINNED = Path(__file__).with_name("stored_formats.json")
# These are keyed by labels, or are only shown to people.
FREE_FORM = ("card", "habits", "link_kinds")


@pytest.fixture
def pinned():
    def check(name, shape):
        assert shape == json.loads(PINNED.read_text(encoding="utf-8"))[name]

    return check


def keys(value, path=""):
    """Yield the path of every key in a JSON value."""
    if isinstance(value, list):
        for item in value:
            yield from keys(item, path)
    elif isinstance(value, dict):
        for key, item in value.items():
            yield f"{path}{key}={item}" if key == "format_version" else path + key
            yield from () if key in FREE_FORM else keys(item, f"{path}{key}.")


def json_shape(file):
    return " ".join(sorted(set(keys(json.loads(file.read_bytes())))))


def file_shape(file):
    if file.suffix == ".safetensors":
        with safe_open(file, "numpy") as weights:
            return " ".join(sorted(weights.keys()))
    return json_shape(file) if file.suffix == ".json" else ""


def folder_shape(folder):
    return {file.name: file_shape(file) for file in sorted(folder.iterdir())}


def database_shape(path):
    query = """SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c
        WHERE t.type IN ('table', 'view') AND t.name NOT GLOB 'sqlite_*' ORDER BY t.name, c.cid"""
    tables = {}
    with closing(sqlite3.connect(path)) as connection:
        for table, column in connection.execute(query):
            tables.setdefault(table, []).append(column)
    return {table: " ".join(columns) for table, columns in tables.items()}


def test_a_model_folder(pinned, toy_model):
    pinned("model", folder_shape(toy_model))


def test_an_exported_folder(pinned, toy_model):
    kbner.export(toy_model, "model", precision="fp32")
    inputs = {file.name: [given.name for given in onnx.load(file).graph.input] for file in Path("model").glob("*.onnx")}
    pinned("exported model", folder_shape(Path("model")) | {name: " ".join(given) for name, given in inputs.items()})


def test_a_zone_model_folder(pinned, tiny_encoder):
    train_zones(tiny.write_jsonl(Path("zones.jsonl"), [paper(0)]), "model", encoder=tiny_encoder, epochs=1)
    pinned("zone model", folder_shape(Path("model")))


def test_a_few_shot_folder(pinned, toy_corpus, toy_db):
    # Making the folder asks the endpoint nothing.
    kbner.few_shot(toy_corpus, "model", llm="any", endpoint="http://127.0.0.1:1/v1", db=toy_db)
    pinned("few-shot model", folder_shape(Path("model")))


def test_a_snapshot_with_its_indexes(pinned):
    names = (Name("Kelp-Scan++"), Name("RiverTrace"), Name("kelp_scan", "binary"))
    entry = Entry("imported", "kelp", names, ("library",), "Scans naïve reads.", "https://example.org/kelp")
    Snapshot.of_entries([entry], "fingerprint").save(Path("names.zip"))
    with ZipFile("names.zip") as archive:
        pinned("snapshot", {name: archive.read(name).decode() for name in archive.namelist()})


def test_a_folder_of_shards(pinned, cli, toy_model):
    cli("extract", toy_model, "-", "--format", "shards", "--out", "out", input="We used STAR 0.39.")
    pinned("shards", {file.name: json_shape(file) for file in sorted(Path("out").iterdir()) if file.suffix != ".jsonl"})


def test_the_databases(pinned, toy_db):
    RunStore(Path("runs.db")).close()
    pinned("knowledge base", database_shape(toy_db))
    pinned("run store", database_shape("runs.db"))
