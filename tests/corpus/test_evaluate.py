from dataclasses import replace

import pytest

from kbner.corpus.jsonl import to_line
from kbner.errors import KbnerError, UsageError
from kbner.evaluation.scores import Counts
from kbner.pipeline.evaluate import evaluate


@pytest.fixture
def jsonl(write):
    return lambda name, *documents: write(f"{name}.jsonl", "".join(map(to_line, documents)))


def test_predicted_ann_files_need_no_texts(write, jsonl, nested):
    start = nested.text.index("STAR")
    write("p/paper.ann", f"T1\tTool {start} {start + 2}\tST\n")
    assert evaluate(jsonl("g", nested), "p", labels=["Tool"]).overall == Counts(2, 1, 0, 1)


def test_documents_pair_by_text_where_ids_differ(jsonl, nested):
    assert evaluate(jsonl("g", nested), jsonl("p", replace(nested, id="other"))).overall == Counts(5, 5, 5, 5)


def test_a_document_with_no_prediction_is_missed(jsonl, nested, caplog):
    gold = jsonl("g", nested, replace(nested, id="second", text=nested.text + "!"))
    assert evaluate(gold, jsonl("p", nested)).overall == Counts(10, 5, 5, 5)
    assert "such as second, have no prediction" in caplog.text


def test_what_cannot_be_compared_is_refused(jsonl, nested):
    gold, changed = jsonl("g", nested), replace(nested, text=nested.text + "!")
    with pytest.raises(KbnerError, match="text of paper differs"):
        evaluate(gold, jsonl("p", changed))
    with pytest.raises(KbnerError, match="No document is in both"):
        evaluate(gold, jsonl("p", replace(changed, id="other")))
    with pytest.raises(UsageError, match="No mention is labelled Tol"):
        evaluate(gold, gold, labels=["Tol"])
