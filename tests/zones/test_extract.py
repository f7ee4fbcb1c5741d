"""`kbner extract --zones`."""

import csv
import json
import shutil
from pathlib import Path

import kbner
from kbner.pipeline.extraction.job import Job, job_key
from tests import tiny
from tests.zones.papers import TYPE_SYSTEM, as_xmi, paper
from tests.zones.test_commands import NO_HEADINGS


def test_extract_records_zones_and_keeps_some(cli, toy_model, zone_model):
    tiny.write_jsonl(Path("a.jsonl"), [NO_HEADINGS])
    extract = ("extract", toy_model, "a.jsonl", "--keep-mentions", "--zones", zone_model)
    rows = csv.DictReader(cli(*extract, "--format", "csv").stdout.splitlines())
    assert [row["zone"] for row in rows] == ["Background", "Experiment", "Experiment"]
    result = cli(*extract, "--keep-zones", "Experiment", "--out", "kept.jsonl")
    record = json.loads(Path("kept.jsonl").read_text())
    assert [mention["text"] for mention in record["mentions"]] == ["STAR", "raw reads"]
    assert (len(record["sentences"]), "dropped 1 more" in result.stderr) == (5, True)
    assert cli(*extract, "--keep-zones", "Method").exit_code == 2
    assert cli("extract", toy_model, "a.jsonl", "--keep-zones", "Experiment").exit_code == 2


def test_workers_give_the_same_zones(cli, toy_model, zone_model):
    for number in range(3):
        Path(f"p{number}.txt").write_text(paper(number).text + NO_HEADINGS.text)
    extract = ("extract", toy_model, ".", "--zones", zone_model, "--keep-zones", "Experiment")
    alone, shared = cli(*extract), cli(*extract, "--workers", 2)
    assert (shared.exit_code, shared.stdout, shared.stderr) == (0, alone.stdout, alone.stderr)
    mentions = [mention for line in alone.stdout.splitlines() for mention in json.loads(line)["mentions"]]
    assert mentions and all("Experiment" in mention["attributes"]["zone"] for mention in mentions)


def test_results_are_reused_only_for_the_same_zone_model_and_kept_zones(toy_model, zone_model):
    model = kbner.load(toy_model)

    def key(**settings):
        return job_key(Job(str(toy_model), **settings), model)

    shutil.copytree(zone_model, "copy")
    same = key(zones="copy")
    assert same == key(zones=str(zone_model))
    with Path("copy/zones.json").open("a") as manifest:
        manifest.write("\n")
    assert len({same, key(), key(zones="copy"), key(zones=str(zone_model), keep_zones=("Experiment",))}) == 4


def test_a_type_system_among_the_inputs_is_no_paper(cli, zone_model):
    Path("TypeSystem.xml").write_text(TYPE_SYSTEM)
    Path("a.xmi").write_text(as_xmi(paper(1)))
    result = cli("zones", "predict", zone_model, ".")
    assert (result.exit_code, json.loads(result.stdout)["id"]) == (0, "a")
