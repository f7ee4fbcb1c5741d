import csv
import json
import re
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
import yaml
from rattler import MatchSpec

from kbner.errors import UsageError
from kbner.report.conda import conda_version
from kbner.report.roles import load_roles
from tests.curation.papers import paper, write


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_every_csv_row_has_its_document_offsets_and_sentence():
    document = paper()
    table = rows(write("csv", Path("out.csv"), document))
    assert len(table) == len(document.mentions)
    for row in table:
        start, end, opening = int(row["start"]), int(row["end"]), int(row["sentence_start"])
        assert document.text[start:end] == row["text"] == row["sentence"][start - opening : end - opening]
        assert (row["document"], row["section"]) == ("tideflow", "Methods")
    star = next(row for row in table if row["text"] == "STAR")
    assert (star["version"], star["links"]) == ("2.7.10a", "biotools:star | bioconda:star | biocontainers:star")
    assert star["sentence"].startswith("We mapped") and star["sentence"].endswith("BAM files.")


def test_a_formula_stays_text_in_csv():
    [row] = rows(write("csv", Path("out.csv"), paper("[Tool =1+1] ran", [], id="@id", title="-title")))
    assert [row[name] for name in ("text", "sentence", "document", "title")] == [
        "'=1+1",
        "'=1+1 ran",
        "'@id",
        "'-title",
    ]


def test_an_endless_sentence_is_not_repeated_whole():
    table = rows(write("csv", Path("out.csv"), paper("[Tool STAR] and " * 1000, [])))
    assert max(len(row["sentence"]) for row in table) < 1100


def test_sqlite_answers_a_curators_questions():
    with closing(sqlite3.connect(write("sqlite", Path("out.db"), paper(), paper(id="other")))) as db:
        query = "SELECT name, version, count(*) FROM things WHERE entry = 'biotools:star' GROUP BY 1, 2"
        assert db.execute(query).fetchall() == [("STAR", "2.7.10a", 2)]
        query = "SELECT DISTINCT text FROM details WHERE name = 'fastp' AND detail = 'output' ORDER BY start"
        assert db.execute(query).fetchall() == [("trimmed reads",), ("a quality report",)]
        query = 'SELECT min(substr(d.text, start + 1, "end" - start) = m.text) FROM mentions m JOIN documents d'
        assert db.execute(query).fetchone() == (1,)
        counts = [db.execute(f"SELECT count(sentence) FROM {view}").fetchone()[0] for view in ("relations", "links")]
        assert counts == [2 * len(paper().relations), 2 * sum(len(mention.links) for mention in paper().mentions)]
        assert db.execute("PRAGMA foreign_key_check").fetchall() == []
        assert db.execute("PRAGMA user_version").fetchone() == (1,)


def test_the_environment_pins_what_it_can_and_names_the_rest():
    text = write("conda", Path("environment.yml"), paper()).read_text()
    dependencies = yaml.safe_load(text)["dependencies"]
    assert dependencies == ["bioconductor-limma", "fastp=0.23.4", "snakemake=7.32", "star=2.7.10a"]
    assert [str(MatchSpec(spec)) for spec in dependencies][1] == "fastp 0.23.4.*"
    assert "# - Kelp Counter 1.1" in text and "tied to no tool: 2024a" in text


@pytest.mark.parametrize(("second", "expected"), [("2.7", "star=2.7.1"), ("2.5", "star")])
def test_versions_that_disagree_are_not_pinned(second, expected):
    arcs = [("VersionOf", "2.7.1", "STAR"), ("VersionOf", second, "STAR")]
    out = write("conda", Path("e.yml"), paper(f"[Tool STAR] [Version 2.7.1] and [Version {second}]", arcs))
    assert yaml.safe_load(out.read_text())["dependencies"] == [expected]


@pytest.mark.parametrize(
    ("said", "version"),
    [
        *[("v. 1.2", "1.2"), ("Version 3", "3"), ("v2.17-r941", "2.17"), ("2.9.0+", "2.9.0"), ("1.2b3", "1.2b3")],
        *[("≥3.6", None), ("2020-03-05", None), ("March 2020", None), ("1.0; rm", None), ("1.2-1.4", None)],
    ],
)
def test_versions_are_written_as_conda_does(said, version):
    assert conda_version(said) == version


def test_text_cannot_escape_from_the_environment_file():
    name = "x\ndependencies:\u2028  - evil\x07"
    document = paper(f"[Tool {name}] [Tool odd]", [], {"odd": ["bioconda:a b"]}, id="no", title="t\n- y # [win]")
    text = write("conda", Path("e.yml"), document).read_text()
    assert yaml.safe_load(text) == {"name": "no", "channels": ["conda-forge", "bioconda"], "dependencies": []}
    assert "[win]" not in text


def test_many_papers_need_a_folder_of_environments():
    with pytest.raises(UsageError, match="FOLDER"):
        write("conda", Path("e.yml"), paper(), paper(id="other"))
    assert not list(Path().iterdir())
    folder = write("conda", Path("all"), paper(), paper(id="a/b"))
    assert sorted(file.name for file in folder.iterdir()) == ["a%2Fb.yml", "tideflow.yml"]


@pytest.mark.skipif(not shutil.which("micromamba"), reason="micromamba is not on PATH")
def test_micromamba_solves_the_environment_from_a_local_channel(tmp_path):
    offered = {"star": ["2.7.10a", "2.7.11b"], "fastp": ["0.23.4", "1.0"], "snakemake": ["7.32.4", "8.0"]}
    packages = {
        f"{name}-{version}-0.tar.bz2": {
            "name": name,
            "version": version,
            "build": "0",
            "build_number": 0,
            "depends": [],
        }
        for name, versions in (offered | {"bioconductor-limma": ["3.1"]}).items()
        for version in versions
    }
    (tmp_path / "channel" / "noarch").mkdir(parents=True)
    (tmp_path / "channel" / "noarch" / "repodata.json").write_text(json.dumps({"packages": packages}))
    text = write("conda", Path("made.yml"), paper()).read_text()
    local = text.replace("  - conda-forge\n  - bioconda\n", f"  - {(tmp_path / 'channel').as_uri()}\n")
    assert yaml.safe_load(local)["channels"] == [(tmp_path / "channel").as_uri()]
    Path("environment.yml").write_text(local)
    options = ["--dry-run", "--json", "--offline", "--no-rc", "--no-env", "-r", tmp_path / "root"]
    done = subprocess.run(["micromamba", "create", "-f", "environment.yml", *options], capture_output=True, check=True)
    chosen = {package["name"]: package["version"] for package in json.loads(done.stdout)["actions"]["LINK"]}
    assert chosen == {"bioconductor-limma": "3.1", **{name: versions[0] for name, versions in offered.items()}}


def test_the_manuals_examples_work(request):
    manual = (request.config.rootpath / "docs" / "outputs.md").read_text(encoding="utf-8")
    examples = dict(re.findall(r"```(\w+)\n(.*?)```", manual, re.DOTALL))
    with closing(sqlite3.connect(write("sqlite", Path("out.db"), paper()))) as db:
        assert all(db.execute(query).fetchall() for query in examples["sql"].split(";")[:-1])
    Path("roles.toml").write_text(examples["toml"])
    assert load_roles(Path("roles.toml")).of_label("Kit_RNA") == "tool"
    written = write("conda", Path("e.yml"), paper()).read_text().splitlines()
    assert set(examples["yaml"].splitlines()) <= set(written)
