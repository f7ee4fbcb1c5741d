"""One paper in every format, and the ways in which each format differs."""

import json

import pytest

from kbner.corpus.headings import Role, role_of
from kbner.corpus.inputs import read_bytes
from kbner.corpus.jsonl import to_line
from kbner.errors import KbnerError

CITATION = "Li H. Alignment with Bowtie. J Tests. 2009;25:17."
METHODS = "Flow: a pipeline\nMaterials and methods\nMapping\nWe used BWA [1].\n"
TEXT = METHODS.replace("\n", "\nAbstract\nIn short.\nIntroduction\nWhy.\n", 1) + "Results\nIt ran.\n"

JATS = f"""<article><front><article-meta><title-group><article-title>Flow: a <italic>pipeline</italic></article-title>
</title-group><contrib-group><contrib>Author</contrib></contrib-group><abstract><p>In short.</p></abstract>
</article-meta></front><body><sec><title>Introduction</title><p>Why.</p></sec><sec><title>Materials and methods</title>
<sec><title>Mapping</title><p>We used
   <bold>BWA</bold> [<xref ref-type="bibr">1</xref>].</p></sec></sec><sec><title>Results</title><p>It ran.</p></sec>
</body><back><ref-list><title>References</title><ref>{CITATION}</ref></ref-list></back></article>"""
TEI = f"""<TEI xmlns="http://www.tei-c.org/ns/1.0"><teiHeader><fileDesc><titleStmt><title>Flow: a pipeline</title>
</titleStmt></fileDesc><profileDesc><abstract><div><p>In short.</p></div></abstract></profileDesc></teiHeader>
<text><body><div><head>Introduction</head><p>Why.</p></div><div><head>Materials and methods</head></div>
<div><head>Mapping</head><p><s>We used</s><s>BWA <ref type="bibr">[1]</ref>.</s></p></div>
<div><head>Results</head><p>It ran.</p></div></body>
<back><div type="references"><listBibl><biblStruct>{CITATION}</biblStruct></listBibl></div></back></text></TEI>"""
MARKDOWN = f"""# Flow: a *pipeline*\n\n## Abstract\nIn short.\n\nIntroduction\n---\nWhy.\n## Materials and methods
### Mapping\nWe used\n**BWA** [1].\n\n## Results\nIt ran.\n## References\n1. {CITATION}\n"""
PASSAGES = [
    ("TITLE", "front", "Flow: a pipeline"),
    ("ABSTRACT", "abstract_title_1", "Abstract"),
    ("ABSTRACT", "abstract", "In short."),
    ("INTRO", "title_1", "Introduction"),
    ("INTRO", "paragraph", "Why."),
    ("METHODS", "title_1", "Materials and methods"),
    ("METHODS", "title_2", "Mapping"),
    ("METHODS", "paragraph", "We used BWA [1]."),
    ("RESULTS", "title_1", "Results"),
    ("RESULTS", "paragraph", "It ran."),
    ("REF", "title", "References"),
    ("REF", "ref", "Alignment with Bowtie"),
]
BIOC = {"passages": [{"infons": {"section_type": s, "type": kind}, "text": text} for s, kind, text in PASSAGES]}
PAPERS = {
    "jats.xml": JATS,
    "wrapped.nxml": f"\n<?xml version='1.0'?><pmc-articleset>{JATS}</pmc-articleset>",
    "grobid.xml": TEI,
    "bare.tei": TEI.replace(' xmlns="http://www.tei-c.org/ns/1.0"', "").replace("TEI>", "tei>").replace("teiH", "teih"),
    "bodiless.xml": TEI.replace("<body>", "").replace("</body>", ""),
    "nested.md": MARKDOWN,
    "flat.md": "\ufeff" + MARKDOWN.replace("###", "##").replace("\n", "\r\n"),
    "bioc.json": json.dumps(BIOC),
}


def paper(name, text, sections=None):
    (document,) = read_bytes(name, text.encode(), sections)
    return document


def mined(text, sections=None):
    document = paper("p.txt", text, sections)
    assert document.text == text
    return [line for line in document.mined_text.splitlines() if line]


@pytest.mark.parametrize("name", PAPERS)
def test_every_format_gives_the_same_paper(name):
    document = paper(name, PAPERS[name])
    assert (document.title, document.text) == ("Flow: a pipeline", TEXT)
    sections = {section.title: document.text[section.start : section.end] for section in document.sections}
    assert list(sections) == ["Abstract", "Introduction", "Materials and methods", "Mapping", "Results"]
    assert sections["Materials and methods"] == METHODS.partition("\n")[2]
    methods = paper(name, PAPERS[name], "methods")
    assert methods.text == METHODS
    assert [methods.text[section.start :].split("\n")[0] for section in methods.sections] == list(sections)[2:4]


def test_offsets_in_any_xml():
    assert paper("p.xml", "<p>See <ref>1</ref>. We used <hi>BWA</hi>.</p>").text == "See 1. We used BWA.\n"


def test_jats_inside_a_paragraph():
    body = """<p>STAR<sup><xref ref-type="bibr">12</xref></sup> and <fig><object-id>10.1/g1</object-id><caption>
    <p>A caption.</p></caption></fig>log<sub>2</sub> <inline-formula><alternatives><tex-math>\\documentclass</tex-math>
    <math><mi>k</mi> <mn>1</mn></math></alternatives></inline-formula> ran.</p>
    <table-wrap><table><tr><td>BWA</td><td>0.7</td></tr></table></table-wrap>"""
    text = paper("p.xml", f"<article><body>{body}</body></article>").text
    assert text == "STAR 12 and log2 k1 ran.\nA caption.\nBWA | 0.7\n"


def test_a_declared_type_selects_a_section_but_an_abstract_is_never_methods():
    abstract = "<front><abstract><sec><title>Methods</title><p>Briefly.</p></sec></abstract></front>"
    body = '<body><sec sec-type="materials|methods"><title>The tool</title><p>How.</p></sec><p>After.</p></body>'
    assert paper("p.xml", f"<article>{abstract}{body}</article>", "methods").text == "The tool\nHow.\n"


def test_markdown_marks():
    text = "---\ntitle: 'Flow'\n---\nRun `bwa <in.fq>` or [STAR](https://example.org/s)<sup>3</sup>.<!-- no -->\n\n"
    text += "```\n# Methods\n```\n\n|Tool|Version|\n|-|-|\n|bwa_mem|0.7|\n"
    document = paper("p.md", text)
    lines = [
        "Flow",
        "Run bwa <in.fq> or STAR (https://example.org/s) 3.",
        "# Methods",
        "Tool | Version",
        "bwa_mem | 0.7",
    ]
    assert (document.text.splitlines(), document.sections) == (lines, ())


def test_plain_text_is_kept_whole_and_its_references_are_skipped():
    text = f"{TEXT}REFERENCES\n1. {CITATION}\n".replace("\n", "\r\n")
    assert mined(text) == TEXT.splitlines()
    assert mined(text, "methods") == METHODS.splitlines()


def test_the_selection_is_carried_through_jsonl_or_made_from_it():
    selected = paper("p.txt", TEXT, "methods")
    assert paper("p.jsonl", to_line(selected)) == selected
    assert paper("p.jsonl", to_line(paper("p.xml", JATS)), "methods").mined_text.split() == METHODS.split()


@pytest.mark.parametrize(
    "after",
    ["Appendix A\nBWA ran.", "Figure 1. The BWA step.", "This is how we ran BWA, which was fast (Li 2009)."],
)
def test_what_follows_the_references_is_mined(after):
    wordy = "2. Li H. It is what we have: can this be? J Tests. 2010."
    others = "\n".join([CITATION] * 30)
    assert mined(f"Title\nReferences\n{others}\n{wordy}\n{after}") == ["Title", *after.splitlines()]


def test_a_section_about_reference_genomes_is_mined():
    text = "Methods\nReferences\nGenomes were taken from Ensembl (2021).\nMapping\nWe ran BWA."
    assert mined(text) == mined(text, "methods") == text.splitlines()


def test_a_structured_abstract_is_not_the_methods():
    text = "Title\nBackground\na\nMethods\nb\nResults\nc\nIntroduction\nd\nMethods\ne\nResults\nf"
    assert mined(text, "methods") == ["Title", "Methods", "e"]


def test_numbering_says_where_the_methods_end():
    methods = ["2 Implementation", "2.1 Results folder", "3. Sort the reads", "2.2 Background", "How."]
    assert mined("\n".join(["Title", "1 Introduction", *methods, "3 Case study", "x"]), "methods")[1:] == methods


def test_a_paper_with_no_methods_is_named():
    with pytest.raises(KbnerError, match=r"p\.txt has no Methods .*'Introduction'.* without --sections"):
        paper("p.txt", "Title\nIntroduction\nOther\nmethods.\n", "methods")


@pytest.mark.parametrize(
    "heading",
    ["II. MATERIALS & METHODS", "2 | Methods", "STAR★Methods", "Design and Implementation", "Patients and methods:"],
)
def test_headings_of_methods(heading):
    assert role_of(heading) is Role.METHODS


@pytest.mark.parametrize("heading", ["Comparison with other methods", "Availability and implementation", "Materials"])
def test_headings_that_only_mention_methods(heading):
    assert role_of(heading) is None
