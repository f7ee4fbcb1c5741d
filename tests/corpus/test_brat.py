import random
from pathlib import Path

import pytest

from kbner.corpus.writers import open_writer
from kbner.document import Document, Link, Mention, Relation
from kbner.errors import KbnerError
from tests.corpus.content import content, quoted, read


@pytest.fixture
def brat(write):
    def brat(text, annotations):
        write("d.txt", text)
        (document,) = read(write("d.ann", annotations))
        assert document.text == text
        return document

    return brat


def round_trip(document, folder="out"):
    with open_writer("brat", Path(folder)) as write:
        write(document)
    return read(folder)[0]


@pytest.mark.parametrize(
    ("text", "start"),
    [
        ("R\r\nR\r\nR\r\nR R", 11),
        ("R\r\nR\r\nR\r\nR R", 8),  # line ends counted as one
        ("R\nR\nR\nR R", 11),  # annotated before the line ends were converted
        ("𝛼𝛼 R R", 7),  # UTF-16 units
        ("ééé R", 7),  # UTF-8 bytes
        ("\ufeffin R", 4),
        ("\ufeffin R", 3),
    ],
)
def test_the_quoted_text_decides_how_offsets_count(brat, caplog, text, start):
    (mention,) = brat(text, f"T1\tTool {start} {start + 1}\tR\n").mentions
    assert (mention.start, mention.text) == (len(text) - 1, "R")
    assert not caplog.messages


def test_fragments_survive_a_round_trip(brat):
    document = brat("BWA or else, mem x", "T1\tTool 0 3;13 16\tBWA mem\n")
    assert document.mentions[0].fragments == ((0, 3), (13, 16))
    assert round_trip(document).mentions == document.mentions


def test_a_mention_across_a_line_break_stays_on_one_line():
    document = Document("d", "Trim\r\nGalore", (Mention("T1", "Tool", 0, 12, "Trim\r\nGalore"),))
    assert content(round_trip(document)) == content(document)
    assert Path("out/d.ann").read_text() == "T1\tTool 0 4;6 12\tTrim Galore\n"


@pytest.mark.parametrize("seed", range(5))
def test_every_kind_of_line_loads_in_any_order(brat, caplog, seed):
    lines = [
        "T1\tAction 0 3\tMix",
        "T2\tTool 4 7\tBWA",
        "T3\tTool 8 11\tbwa",
        "R1\tUses Arg1:E1 Arg2:T3\t",
        "E1\tAction:T1 Theme:T2",
        "A1\tNegated E1",
        "N1\tReference T2 biotools:bwa\tBWA",
        "*\tSynonym T2 T3",
        "#1\tAnnotatorNotes T3\tlower case",
    ]
    random.Random(seed).shuffle(lines)
    document = brat("Mix BWA bwa", "\r\n".join(lines))
    by_id = {mention.id: mention for mention in document.mentions}
    assert set(document.relations) == {
        Relation("Uses", "T1", "T3"),
        Relation("Theme", "T1", "T2"),
        Relation("Synonym", "T2", "T3", symmetric=True),
    }
    assert by_id["T1"].attributes == {"Negated": True}
    assert by_id["T2"].links == (Link("biotools", "bwa"),)
    assert round_trip(document) == document
    assert "*\tSynonym T2 T3\n" in Path("out/d.ann").read_text()
    assert not caplog.messages


def test_an_empty_ann_loads(brat):
    assert brat("Nothing here.", "").mentions == ()


def test_wrong_spans_are_repaired_or_left_out_and_reported_once(brat, caplog):
    lines = "T1\tTool 1 2\tR\nT2\tTool 0 4\tSTAR\nstray\nR1\tUses Arg1:T1 Arg2:T2\nT3\tData 0 3\tRNA\n"
    document = brat("RNA in R.", lines)
    assert [(m.text, m.start) for m in document.mentions] == [("R", 7), ("RNA", 0)]
    (message,) = caplog.messages
    assert all(part in message for part in ("d.ann", "(line 1) moved", "(line 2) left out", "(line 3)", "(line 4)"))


def test_an_ann_without_its_text_or_with_a_reused_id_is_refused(write, brat):
    with pytest.raises(KbnerError, match=r"Put lone\.txt beside it"):
        read(write("lone.ann", ""))
    with pytest.raises(KbnerError, match=r"d\.ann:2: the id T1"):
        brat("a b", "T1\tX 0 1\ta\nT1\tX 2 3\tb\n")


def test_the_configuration_declares_what_the_files_use(nested):
    assert round_trip(nested) == nested
    configuration = Path("out/annotation.conf").read_text()
    assert "\nWorkflow-Name\n" in configuration
    assert "\nVersionOf\tArg1:<ENTITY>, Arg2:<ENTITY>\n" in configuration


def test_an_id_cannot_lead_out_of_the_folder():
    round_trip(Document("../10.1/x", "text"))
    assert sorted(map(str, Path().rglob("*.txt"))) == ["out/%2E.%2F10.1%2Fx.txt"]


def test_a_txt_stands_for_its_ann(write):
    write("d.ann", "T1\tTool 0 3\tBWA\n")
    assert quoted(read(write("d.txt", "BWA"))[0]) == [("Tool", "BWA")]
