import random

import pytest

from kbner.corpus.sentences import sentence_spans


@pytest.mark.parametrize(
    "marked",
    [
        "We used STAR (Dobin et al. 2013).|It ran well.",
        "As in Li et al. (2009), we sorted.|See Smith et al.|We agree.",
        "BWA v. 2.1 mapped them, e.g. Illumina reads.|See Fig. 2 and Suppl. Table 1.",
        "It is written in R.|Plots follow.",
        "Reads of E. coli came from J. Smith.|edgeR tested them.|samtools sorted them.",
        "Trim Galore! (v0.6) trimmed them.|Did it work?|Yes.",
        "2.1. Read mapping",
        "We used version 2.7.|Then we stopped (at last).|Done",
    ],
)
def test_boundaries(marked):
    text = marked.replace("|", " ")
    assert [text[start:end] for start, end in sentence_spans(text)] == marked.split("|")


def test_no_sentence_crosses_a_line_break():
    assert sentence_spans("\ufeffTitle\r\n\n\tMethods \nWe ran") == [(1, 6), (10, 17), (19, 25)]


def test_sentences_cover_all_that_is_visible_once():
    generator = random.Random(0)
    for _ in range(300):
        text = "".join(generator.choices(["al", ".", " ", "\n", "The", "v", "2", "!", ")", "A"], k=30))
        assert "".join("".join(text[a:b] for a, b in sentence_spans(text)).split()) == "".join(text.split())
