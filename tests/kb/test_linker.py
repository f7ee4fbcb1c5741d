from dataclasses import replace

import pytest
from rapidfuzz.distance import OSA

from kbner.kb.entry import Entry, Name
from kbner.kb.link_kinds import learn_link_kinds
from kbner.kb.linker import Linker
from kbner.kb.snapshot import Snapshot
from tests.tiny import annotated


def entry(source, id, name, description="", *, kind="command-line tool", binaries=(), **more):
    names = (Name(name), *(Name(binary, "binary") for binary in binaries))
    return Entry(source, id, names, (kind,), description, url=f"https://example.org/{source}/{id}", **more)


ENTRIES = [
    entry("biotools", "star", "STAR", "Spliced aligner for transcriptome reads"),
    entry("bioconda", "star", "star", "Splice-aware aligner", cross_references=(("biotools", "star"),)),
    entry("bioconda", "fusionfinder", "fusionfinder", "Finds fusion genes", binaries=["STAR"]),
    entry("bioconda", "bowtie2", "bowtie2", "Gapped aligner with a compact index", binaries=["bowtie2-build"]),
    entry("bioconda", "bioconductor-limma", "limma", "Linear models for microarrays", kind="library"),
    entry("bioconda", "umitools", "umitools", "Handles molecular identifiers of small libraries"),
    entry("bioconda", "umi_tools", "umi_tools", "Deduplicates barcoded alignments"),
    entry("biotools", "trimmomatic", "Trimmomatic", "Trims adapters and poor bases from Illumina reads"),
    entry("biotools", "script", "script", "Predicts regulators in single cells"),
    entry("biotools", "projects", "projects", "Keeps manuscripts in order"),
    entry("biotools", "qsa", "QSA", "Annotates protein folds with residue contacts"),
    entry("biotools", "lumen-a", "LUMEN", "Designs degenerate primers for amplicons", homepage="https://a.example/x"),
    entry("biotools", "lumen-b", "LUMEN", "Predicts methylation of promoter islands", homepage="https://b.example"),
    entry("biotools", "genebase-app", "GeneBase", kind="desktop application"),
    entry("biotools", "genebase-db", "GeneBase", kind="database"),
]
SOURCES = ("bioconda", "biocontainers", "biotools")
LABELS = {"Tool": {}, "Database": {"database": 1.0}}


@pytest.fixture(scope="module")
def crowded():
    """Enough other tools that a short name matching by chance is to be expected."""
    filler = [entry("biotools", f"filler{n}", f"filler{n}", f"A tool, number {n}, for the data") for n in range(10_000)]
    return Snapshot.of_entries([*ENTRIES, *filler], "test")


def links(snapshot, marked, labels=LABELS):
    document = Linker(snapshot, labels).link(annotated("paper", marked))
    return [[f"{link.source}:{link.id}" for link in mention.links] for mention in document.mentions]


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("Transcriptome reads met the aligner [Tool STAR].", ["biotools:star", "bioconda:star"]),
        ("We fitted linear models with the [Tool limma R package].", ["bioconda:bioconductor-limma"]),
        ("We ran [Tool TRIMMOMATIC].", ["biotools:trimmomatic"]),
        ("We ran [Tool Trimmomatic-0.39] on Illumina reads.", ["biotools:trimmomatic"]),
        ("We ran [Tool Bowtie 2], a gapped aligner.", ["bioconda:bowtie2"]),
        ("We ran the [Tool Trimmomatic plugin].", ["biotools:trimmomatic"]),
        ("The index came from [Tool bowtie2-build].", ["bioconda:bowtie2"]),
        ("[Tool Trimomatic] cut adapters and poor bases from the Illumina reads.", ["biotools:trimmomatic"]),
        ("A compact index came from [Tool bowtie2 inspect].", ["bioconda:bowtie2"]),
        ("We ran [Tool umitools].", ["bioconda:umitools"]),
        ("We ran [Tool umi_tools].", ["bioconda:umi_tools"]),
        ("Protein folds and residue contacts came from [Tool QSA].", ["biotools:qsa"]),
        ("Degenerate primers for the amplicons were made with [Tool LUMEN].", ["biotools:lumen-a"]),
        ("Methylation of promoter islands was called with [Tool LUMEN].", ["biotools:lumen-b"]),
        ("We used [Tool LUMEN] (http://www.b.example/).", ["biotools:lumen-b"]),
        ("Genes came from [Database GeneBase].", ["biotools:genebase-db"]),
    ],
)
def test_a_name_links_to_its_tool(crowded, marked, expected):
    assert links(crowded, marked) == [expected]


@pytest.mark.parametrize(
    "marked",
    [
        "We ran [Tool UMI-tools].",
        "We ran [Tool Trimomatic].",
        "[Tool Bowtie2-Fusion] is a gapped aligner with a compact index.",
        "[Tool Bowtie3] is a gapped aligner with a compact index.",
        "Questionnaires were scored in [Tool QSA].",
        "We used [Tool LUMEN].",
        "We used [Tool LUMEN] (https://a.example/xylophone).",
        "We used [Tool GeneBase].",
        "We computed [Tool Trimmomatic]’s diversity index.",
        "We stored the [Data Trimmomatic] output.",
    ],
)
def test_doubt_leaves_a_name_unlinked(crowded, marked):
    assert links(crowded, marked) == [[]]


def test_plain_words_are_never_linked(crowded):
    marked = "An R [Tool script] predicts regulators in single cells, and ran both [Tool projects]."
    bare = Snapshot.of_entries([replace(each, description="") for each in ENTRIES], "bare")
    assert links(crowded, marked) == links(bare, marked) == [[], []]


def test_a_version_clears_a_known_package_of_being_chance(crowded):
    packaged = [entry(source, "kat", "KAT", f"Counts {source}", homepage="https://k.example") for source in SOURCES]
    users = [entry("biotools", f"after{n}", f"after{n}", f"Reads what KAT wrote, part {n}") for n in range(4)]
    snapshot = Snapshot.of_entries([*crowded.entries, *packaged, *users], "packaged")
    assert links(snapshot, "We ran [Tool KAT] (v4.2).") == [[f"{source}:kat" for source in SOURCES]]
    assert links(snapshot, "We ran [Tool KAT].") == links(snapshot, "We ran [Tool QSA] 4.2.") == [[]]


def test_a_name_is_not_linked_when_a_number_makes_it_another_tools():
    snapshot = Snapshot.of_entries([*ENTRIES, entry("bioconda", "bowtie", "bowtie")], "short")
    assert links(snapshot, "[Tool Bowtie] 2, [Tool Bowtie] 1 or [Tool STAR] 2") == [
        [],
        ["bioconda:bowtie"],
        ["biotools:star", "bioconda:star"],
    ]


def test_a_models_doubt_counts_against_a_link(crowded):
    document = annotated("paper", "We ran [Tool Trimmomatic].")
    scored = (replace(document, mentions=(replace(document.mentions[0], score=score),)) for score in (0.95, 0.3))
    assert [bool(Linker(crowded, LABELS).link(each).mentions[0].links) for each in scored] == [True, False]


def test_a_short_list_is_trusted_without_context():
    assert links(Snapshot.of_entries(ENTRIES, "short"), "We used [Tool QSA].") == [["biotools:qsa"]]


def test_a_short_lists_aliases_and_binaries_link():
    names = (Name("Kelp Counter"), Name("KC", "alias"), Name("tally2", "binary"))
    snapshot = Snapshot.of_entries([Entry("lab", "7", names, description="Counts fronds")], "short")
    assert links(snapshot, "[Tool KC], [Tool tally2], [Tool kelp counter software]") == [["lab:7"]] * 3


def test_context_anywhere_in_the_paper_serves_every_occurrence(crowded):
    marked = "[Tool LUMEN] made degenerate primers for amplicons." + " And so on." * 200 + " [Tool LUMEN] again."
    assert links(crowded, marked) == [["biotools:lumen-a"]] * 2


def test_a_second_record_of_a_tool_is_linked_too_but_not_its_wrapper():
    entries = [
        entry("biotools", "kelpflow", "Kelpflow", "Runs reproducible pipelines", homepage="https://kelp.example"),
        entry("bioconda", "kelpflow", "kelpflow", "A dataflow language: http://www.kelp.example/"),
        entry("bioconda", "python-kelpflow", "kelpflow", "Runs reproducible pipelines from Python"),
    ]
    found = links(Snapshot.of_entries(entries, "twins"), "[Tool Kelpflow's] reproducible pipelines")
    assert found == [["biotools:kelpflow", "bioconda:kelpflow"]]


def test_training_data_says_which_labels_link(crowded):
    marked = "[Program STAR] [Program limma] [Program ours] [Input script] [Input projects] [Input reads] [N 1] [N 2]"
    assert list(learn_link_kinds([annotated("paper", marked)], crowded)) == ["Program"]


def test_a_hidden_name_no_longer_links():
    snapshot = Snapshot.of_entries(ENTRIES, "short").without(lambda name: name == "limma", "hidden")
    assert links(snapshot, "[Tool limma] and [Tool QSA]") == [[], ["biotools:qsa"]]


@pytest.mark.parametrize("slip", ["trimomatic", "trimmomatci", "trimmommatic", "fusionfunder", "nothinglikeit"])
def test_the_search_by_length_finds_what_a_full_scan_does(slip):
    expected = {each.id for each in ENTRIES if OSA.distance(slip, each.name.lower()) == 1}
    assert {found.tool[0].id for found in Snapshot.of_entries(ENTRIES, "short").tools.misspelt(slip)} == expected
