import json

import pytest

from kbner.corpus.dataset import load_corpus, without
from kbner.errors import KbnerError
from tests.corpus.content import quoted


@pytest.fixture
def corpus(write):
    def corpus(*paths):
        for path in paths:
            write(f"c/{path}.txt", f"BWA in {path.rpartition('/')[2]}")
            write(f"c/{path}.ann", "T1\tTool 0 3\tBWA\n")
        return "c"

    return corpus


def ids(corpus):
    return ["".join(document.id for document in part) for part in (corpus.train, corpus.dev, corpus.test)]


def test_folders_name_the_splits_and_repeats_count_once(corpus):
    assert ids(load_corpus(corpus("all/a", "all/b", "all/c", "all/d", "Train/a", "val/b", "x/TEST/c"))) == [
        "ad",
        "b",
        "c",
    ]


def test_a_test_document_is_never_trained_on(corpus):
    assert ids(load_corpus(corpus("1/train/a", "1/train/b", "2/test/a"))) == ["b", "", "a"]


def test_files_name_the_splits_of_other_formats(write):
    for name in ("train.conll.txt", "dev.tsv"):
        write(f"c/{name}", f"BWA\tB-Tool\nin\tO\n{name}\tO\n")
    write("c/splits.json", '{"train": []}')
    write("c/README.txt", "About the corpus.")
    assert ids(load_corpus("c")) == ["train.conll-1", "dev-1", ""]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("s.csv", "a,train\nb,dev\nc,test\n"),
        ("s.csv", "\ufeffOur splits;;\r\n\r\nid;split;\r\na;Train;\r\n;;\r\nb;VAL;\r\nc;test;\r\n"),
        ("s.csv", 'sep=,\n"","split","file"\n"1","training","a.txt"\n"2","validation","b.txt"\n"3","test","c.ann"'),
        ("s.tsv", "a\ttrain\rb\tdev\rc\ttest\r"),
        ("s.txt", "# comment\ntrain a\ndev  b\ntest c\n"),
        ("s.json", json.dumps({"Train": ["a"], "val": ["b.txt"], "test": ["c"]})),
        ("s.json", json.dumps({"a": "train", "b": "dev", "c": "test"})),
    ],
)
def test_splits_files_as_people_save_them(corpus, write, name, text):
    assert ids(load_corpus(corpus("a", "b", "c"), splits=write(name, text))) == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("a,train\nz,dev", r"s\.csv:2: the corpus has no document 'z'"),
        ("a,train\na,test", "both train and test"),
        ("a,trian", "exactly one of train, dev or test"),
        ("id,split", "assigns no document"),
        ("a,train\nz,test,a note", "no document"),
    ],
)
def test_faulty_splits_files_are_refused(corpus, write, text, complaint):
    with pytest.raises(KbnerError, match=complaint):
        load_corpus(corpus("a", "b"), splits=write("s.csv", text))


def test_a_corpus_with_nothing_to_learn_is_refused(write):
    write("c/a.txt", "text")
    with pytest.raises(KbnerError, match="no annotated files"):
        load_corpus("c")
    write("c/a.ann", "")
    with pytest.raises(KbnerError, match="no annotated mentions"):
        load_corpus("c")


SOFTCITE = """<teiCorpus><TEI><teiHeader><fileDesc xml:id="x1"><titleStmt><title>On tests</title></titleStmt></fileDesc>
</teiHeader><text><body><p>We ran <rs type="software" subtype="environment" xml:id="s0">SPSS </rs><rs type="version"
corresp="#s0">13</rs> (<ref type="figure">Fig 1</ref>).</p>{}</body></text></TEI></teiCorpus>"""


@pytest.mark.parametrize(
    "respell",
    [
        str,
        lambda xml: xml.replace("<teiCorpus>", '<teiCorpus xmlns="http://www.tei-c.org/ns/1.0">'),
        lambda xml: xml.replace("TEI>", "tei>").replace("<body>", "").replace("</body>", ""),
    ],
)
def test_softcite_through_its_label_map(write, respell):
    (document,) = load_corpus(write("s.xml", respell(SOFTCITE.format(""))), label_map="softcite").train
    assert (document.id, document.title, quoted(document)) == ("x1", "On tests", [("Tool", "SPSS"), ("Version", "13")])
    assert [(r.type, r.head, r.tail) for r in document.relations] == [("VersionOf", "T2", "T1")]


def test_two_selections_from_one_article_are_one_document(write):
    short, long = write("a.xml", SOFTCITE.format("")), write("b.xml", SOFTCITE.format("<p>More.</p>"))
    assert len(load_corpus(short, long).documents) == 1
    assert without(load_corpus(short).train, load_corpus(long).train) == ()


def test_a_label_map_must_cover_every_label(corpus, write):
    with pytest.raises(KbnerError, match="lacks Tool"):
        load_corpus(corpus("a"), label_map=write("m.toml", 'Data = "Data"'))
    with pytest.raises(KbnerError, match="not TOML"):
        load_corpus("c", label_map=write("m.toml", "Tool: Software"))
    assert load_corpus("c", label_map=write("m.toml", '\ufeffTool = "Software"\r\n')).labels == {"Software"}
