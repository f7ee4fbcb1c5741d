import csv
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import html

from kbner.document import Document, Mention
from kbner.errors import KbnerError
from kbner.report.conda import environment_file
from kbner.report.highlights import highlighted
from kbner.report.roles import load_roles
from kbner.report.workflow import workflow_card
from tests.curation.papers import paper, write


def things(document, roles=None):
    return {thing.name: thing for thing in workflow_card(document, roles or load_roles()).things}


def test_mentions_become_things_with_their_details():
    found = things(paper())
    assert [name for name, thing in found.items() if thing.role == "tool"] == ["fastp", "STAR", "Kelp Counter", "limma"]
    star = found["STAR"]
    assert (len(star.mentions), star.said("version"), star.said("citation")) == (2, ["2.7.10a"], ["12"])
    assert (star.said("input"), star.said("output")) == (["trimmed reads", "Ensembl reference genome"], ["BAM files"])
    assert (found["Kelp Counter"].aliases, found["Kelp Counter"].said("version")) == (("KC",), ["1.1"])
    assert [mention.text for mention in workflow_card(paper(), load_roles()).loose["version"]] == ["2024a"]


def test_somesci_labels_have_roles_too():
    marked = "[Application_Usage Kelp Counter] ([Abbreviation KC]) [Release 2019] by [Developer the lab]"
    arcs = [("Abbreviation_of", "KC", "Kelp Counter"), ("Release_of", "2019", "KC"), ("Developer_of", "the lab", "KC")]
    [thing] = things(paper(marked, arcs)).values()
    assert (thing.role, thing.said("version"), thing.said("developer")) == ("tool", ["2019"], ["the lab"])


def test_without_relations_only_an_adjacent_version_is_assumed():
    document = paper("[Tool STAR] (version [Version 2.7]) and [Tool fastp] with index [Version 3].", [])
    assert [thing.said("version") for thing in things(document).values()] == [["2.7"], []]
    assert [mention.text for mention in workflow_card(document, load_roles()).loose["version"]] == ["3"]


@pytest.mark.parametrize(
    ("text", "entry", "name", "versions"),
    [
        ("MEGA 11 software", "mega", "MEGA", ["11"]),
        ("DADA2 plugin", None, "DADA2", []),
        ("the limma R package", "limma", "limma", []),
        ("Kelp Counter v1.1", None, "Kelp Counter", ["v1.1"]),
        ("QIIME 2 pipeline", "qiime2", "QIIME 2", []),
        ("Kelp 2", None, "Kelp 2", []),
        ("SRA Toolkit", None, "SRA Toolkit", []),
        ("custom pipeline", None, "custom pipeline", []),
    ],
)
def test_a_card_shows_the_bare_name_and_its_version(text, entry, name, versions):
    document = paper(f"We ran [Tool {text}].", [], {text: [f"biotools:{entry}"]} if entry else {})
    assert things(document)[name].said("version") == versions


def test_zones_and_versions_within_names_reach_the_outputs(tmp_path):
    document = paper("We ran [Tool Kelp v1.1 software].", [])
    document = replace(document, mentions=(replace(document.mentions[0], attributes={"zone": "Methods,Results"}),))
    [row] = csv.DictReader(write("csv", tmp_path / "a.csv", document).read_text("utf-8-sig").splitlines())
    assert (row["name"], row["version"], row["zone"]) == ("Kelp", "v1.1", "Methods,Results")
    with closing(sqlite3.connect(write("sqlite", tmp_path / "a.db", document))) as database:
        assert list(database.execute("SELECT name, version, zone FROM things")) == [("Kelp", "v1.1", "Methods,Results")]
        assert list(database.execute('SELECT text, start, "end" FROM details')) == [("v1.1", 12, 16)]
    assert "Zone: Methods,Results" in write("html", tmp_path / "a.html", document).read_text("utf-8")


def test_an_unsure_tool_comes_last_and_is_not_installed():
    document = paper("[Tool fastp] and [Tool STAR] [Version 2.7]", [])
    document = replace(document, mentions=tuple(replace(mention, score=0.4) for mention in document.mentions))
    card = workflow_card(document, load_roles())
    assert [thing.name for thing in card.of_role("tool")] == ["STAR", "fastp"]
    installed, _, left_out = environment_file(card).partition("unsure")
    assert '"star=2.7"' in installed and "fastp" not in installed and "# - fastp" in left_out


def test_a_synonym_does_not_merge_two_known_tools():
    assert list(things(paper("[Tool STAR] or [Tool fastp]", [("Synonym", "STAR", "fastp")]))) == ["STAR", "fastp"]


def test_roles_can_be_configured(tmp_path):
    (tmp_path / "roles.toml").write_text('[labels]\ntool = ["Device"]\n[relations]\nparameter = ["Setting*"]\n')
    document = paper("[Device centrifuge] at [Speed 400 g]", [("Setting-of", "400 g", "centrifuge")])
    assert things(document, load_roles(tmp_path / "roles.toml"))["centrifuge"].said("parameter") == ["400 g"]


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("[labels", "not TOML"),
        ("[label]", "not one of the tables"),
        ('[labels]\ntools = ["A"]', "no role 'tools'"),
        ('[labels]\ntool = "A"', "must be a list"),
        ("format_version = 2", "newer kbner"),
    ],
)
def test_a_faulty_roles_file_is_explained(tmp_path, content, complaint):
    (tmp_path / "roles.toml").write_text(content)
    with pytest.raises(KbnerError, match=complaint):
        load_roles(tmp_path / "roles.toml")


TEXT = "a<b>&amp; \"c\" 'd' 𝛼 </mark> e"


@given(st.lists(st.tuples(st.integers(0, len(TEXT) - 1), st.integers(1, 12)), max_size=8))
def test_highlights_cover_exactly_their_mentions_however_they_cross(spans):
    mentions = [
        Mention(f"T{n}", f"<L{n}>", s, s + len(TEXT[s : s + k]), TEXT[s : s + k]) for n, (s, k) in enumerate(spans)
    ]
    anchors = {mention.id: mention.id for mention in mentions}
    tree = html.fromstring(f"<pre>{highlighted(Document('d', TEXT, tuple(mentions)), anchors, load_roles())}</pre>")
    assert tree.text_content() == TEXT
    for mention in mentions:
        pieces = tree.xpath("//mark[@title = $label]", label=mention.label)
        assert "".join(piece.text_content() for piece in pieces) == mention.text
        assert (pieces[0].get("id"), pieces[-1].get("data-label")) == (mention.id, mention.label)
