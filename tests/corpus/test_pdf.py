import pytest

from benchmarks.formats_printing import LAYOUTS, chromium, page_of, print_pdf
from kbner.corpus.inputs import Inputs, read_bytes
from kbner.corpus.pdf.joining import Joiner
from kbner.errors import KbnerError
from tests.corpus.test_papers import CITATION


def pdf(*pages):
    """Write a PDF from (x, y, size, text) lines in Courier, which is bold where the text begins with *."""
    fonts = "/R<</Type/Font/Subtype/Type1/BaseFont/Courier>>/B<</Type/Font/Subtype/Type1/BaseFont/Courier-Bold>>"
    kids = " ".join(f"{3 + 2 * number} 0 R" for number in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]>>"]
    for page in pages:
        drawn = "\n".join(
            f"BT /{'B' if text[0] == '*' else 'R'} {size} Tf {x} {y} Td ({text.lstrip('*')}) Tj ET"
            for x, y, size, text in page
        )
        resources = f"/MediaBox[0 0 595 842]/Resources<</Font<<{fonts}>>>>"
        objects.append(f"<</Type/Page/Parent 2 0 R{resources}/Contents {len(objects) + 2} 0 R>>")
        objects.append(f"<</Length {len(drawn)}>>\nstream\n{drawn}\nendstream")
    body = "".join(f"{number} 0 obj\n{item}\nendobj\n" for number, item in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R>>\n%%EOF".encode()


def column(x, top, *lines):
    return [(x, top - 12 * row, 10, text) for row, text in enumerate(lines)]


def furniture(number):
    return [(50, 810, 8, f"Journal of Tests 12:{number}"), (290, 30, 8, str(number))]


def test_a_paragraph_runs_on_across_columns_captions_and_pages():
    first = [*furniture(1), (50, 760, 18, "*Flow: a pipeline"), (50, 720, 12, "*Methods")]
    first += column(50, 700, "Reads were trimmed and then", "mapped by the program BWA-")
    first += column(320, 700, "MEM before each such align-", "ment was sorted by means of")
    second = [*furniture(2), (50, 780, 8, "Figure 1. The steps.")]
    second += column(50, 740, "samtools, for one alignment", "at a time.", "Then we counted with HTSeq")
    second += [(206, 720, 6, "12"), *column(50, 704, "and stopped.")]
    second += [(50, 670, 12, "*References"), (50, 650, 8, f"1. {CITATION}")]
    (document,) = read_bytes("p.pdf", pdf(first, second))
    assert document.text.splitlines() == [
        "Flow: a pipeline",
        "Methods",
        "Reads were trimmed and then mapped by the program BWA-MEM before each such alignment was sorted by means of "
        "samtools, for one alignment at a time.",
        "Figure 1. The steps.",
        "Then we counted with HTSeq 12 and stopped.",
    ]
    assert (document.title, [section.title for section in document.sections]) == ("Flow: a pipeline", ["Methods"])


def test_a_manuscripts_line_numbers_are_not_versions():
    words = [f"step {letter} uses STAR" for letter in "abcdefghijkl"]
    (document,) = read_bytes("p.pdf", pdf(column(50, 700, *(f"{n} {text}" for n, text in enumerate(words, 10)))))
    assert document.text == " ".join(words) + "\n"


@pytest.mark.parametrize("pages", [[[]], [furniture(1), furniture(2)]], ids=["bare", "stamped"])
def test_a_scan_says_that_it_has_no_text(pages):
    with pytest.raises(KbnerError, match=r"p\.pdf has no text.*OCR"):
        read_bytes("p.pdf", pdf(*pages))


def test_pages_without_text_are_counted(caplog):
    assert read_bytes("p.pdf", pdf(column(50, 700, "We ran BWA."), []))[0].text == "We ran BWA.\n"
    assert "1 of 2 pages, such as page 2" in caplog.text


@pytest.mark.parametrize(
    ("lines", "joined"),
    [
        (["Trimmo-", "matic ran"], "Trimmomatic ran"),
        (["with nf-", "core"], "with nf-core"),
        (["with Fast-", "QC"], "with FastQC"),
        (["a long-", "read set"], "a long-read set"),
        (["single-", "and paired"], "single- and paired"),
        (["at https://example.org/my-", "tool/", "v1/run for it"], "at https://example.org/my-tool/v1/run for it"),
        (["at https://example.org/", "for it"], "at https://example.org/ for it"),
    ],
)
def test_hyphens_and_addresses(lines, joined):
    assert Joiner(["FastQC in nf-core can read a long alignment, or align-", "ment", *lines]).join(lines) == joined


@pytest.mark.skipif(not chromium(), reason="Chromium is not installed")
@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_paper_printed_by_a_browser_reads_as_its_source(tmp_path, layout):
    def paragraphs(verb):
        step = "Sample {} was {} by the pipeline using parameters recommended for paired libraries of that kind."
        return "\n\n".join(" ".join(step.format(f"{p}x{n}", verb) for n in range(9)) for p in range(5))

    sections = {"## Introduction": "collected", "## Methods\n### Mapping": "analysed", "## Results": "validated"}
    source = "# Flow: a pipeline\n" + "\n\n".join(
        f"{heading}\n{paragraphs(verb)}" for heading, verb in sections.items()
    )
    (document,) = read_bytes("p.md", source.encode())
    printed = print_pdf(page_of(document, [CITATION] * 5, layout), tmp_path / "p.pdf")
    (read,) = Inputs([printed])
    assert read.text.split() == document.text.split()
    assert (read.title, read.sections) == (document.title, document.sections)
    # Nothing shows that a paragraph has ended when its last line fills the foot of a page.
    assert document.text.count("\n") - read.text.count("\n") in (0, 1)
