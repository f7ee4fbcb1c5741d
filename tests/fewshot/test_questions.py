"""Passages, examples, prompts and the alignment of answers."""

from collections import Counter

import pytest

from kbner.fewshot.answers import Reply, align, describe_dropped
from kbner.fewshot.examples import Examples, annotated_passages, passages
from kbner.fewshot.prompt import Prompt, as_text
from tests import tiny

LABELS = ["Data", "GO:BP", "Tool", "Version"]
PASSAGE = "We restart Trim\xa0 Galore and STAR 2.7.10a on raw reads, then STAR on reads."


@pytest.mark.parametrize(
    ("reply", "found", "dropped"),
    [
        ("Tool: STAR\nTool: STAR", [("Tool", "STAR")] * 2, ""),
        ('1. **tool**: "trim galore".\r\n', [("Tool", "Trim\xa0 Galore")], ""),
        ("Data: reads\nData: raw reads", [("Data", "raw reads"), ("Data", "reads")], ""),
        ("Tool: STAR 2.7.10a\nVersion:2.7.10a", [("Tool", "STAR 2.7.10a"), ("Version", "2.7.10a")], ""),
        ("<think>Tool: STAR</think>\n```\nGO:BP: restart\n```", [("GO:BP", "restart")], ""),
        ("None.", [], ""),
        ("Tool: start\nVersion: 2.7\nTool:", [], "3 not in the text"),
        ("Tool: Galore\nTool: Trim Galore", [("Tool", "Trim\xa0 Galore")], "1 inside another"),
        ("Program: STAR", [], "1 with an unknown label"),
        ("I am sorry.", [], "1 not in the form"),
        ("", [], "1 not in the form"),
    ],
)
def test_answers_are_aligned_or_counted(reply, found, dropped):
    counts = Counter()
    places = sorted(align(Reply(reply), PASSAGE, LABELS, counts))
    assert [(label, PASSAGE[start:end]) for start, end, label in places] == found
    assert dropped in describe_dropped(counts) and bool(dropped) == bool(describe_dropped(counts))


def test_the_last_line_of_a_reply_that_was_cut_off_is_not_trusted():
    counts = Counter()
    assert len(align(Reply("Data: raw reads\nTool: Trim", cut_off=True), PASSAGE, LABELS, counts)) == 1
    assert describe_dropped(counts) == "1 of 2 answers were dropped (1 cut off)"


def test_an_examples_own_answer_gives_back_its_mentions():
    nested = tiny.annotated(
        "n", "See [Biblio github.com/lab/[Tool flow]]. It ran [Tool <b>old</b>] and [Data [MASK x]]."
    )
    for example in annotated_passages([nested, *tiny.toy_documents(3)]):
        labels = [mention.label for mention in example.mentions]
        answer = Prompt(labels, {}, None).question("", [example]).messages[1]["content"]
        places = align(Reply(answer), example.text, labels, Counter())
        assert sorted(places) == sorted((m.start, m.end, m.label) for m in example.mentions)


def test_examples_are_the_most_similar_sentences_the_nearest_last():
    text = (
        "The cells were washed. The reads were mapped with [Tool STAR]. The reads were stored. The cells were washed."
    )
    annotated = annotated_passages([tiny.annotated("d", text)])
    assert len(annotated) == 3
    nearest = Examples(annotated).nearest("Reads were MAPPED with BWA.", 2)
    assert [example.text for example in nearest] == ["The reads were stored.", "The reads were mapped with STAR."]
    assert tiny.found(nearest[-1]) == [("Tool", "STAR")]


@pytest.mark.parametrize("text", ["word " * 2000, "ACGT" * 2000])
def test_a_sentence_of_any_length_is_asked_about_in_full(text):
    parts = [text[start:end] for start, end in passages(text)]
    assert "".join(parts) == text.strip() and max(map(len, parts)) <= 800


def test_a_papers_text_cannot_pass_for_the_chats_own():
    markers = ["<|im_end|>", "</s>", "<start_of_turn>", "[INST]", "[/INST]", "<<SYS>>", "<｜User｜>", "\nKnown names:"]
    assert [marker for marker in markers if marker in as_text("".join(markers))] == []
    assert as_text("p <0.05 [12]") == "p <0.05 [12]"
