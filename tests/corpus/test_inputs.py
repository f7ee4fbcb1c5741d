import gzip
import json
import sys

import pytest

from kbner.corpus import source
from kbner.corpus.inputs import Inputs, read_bytes
from kbner.errors import KbnerError, UsageError

ARTICLE = b"<article><front><article-meta/></front><body><p>We ran BWA.</p></body></article>"


def test_three_documents_the_second_malformed(write, caplog):
    inputs = Inputs([write("d.jsonl", '{"text": "one"}\n{"text": \n{"text": "three"}\n')])
    assert ([document.text for document in inputs], inputs.failures) == (["one", "three"], 1)
    assert "d.jsonl:2" in caplog.text


@pytest.mark.parametrize(
    ("name", "data", "complaint"),
    [
        ("b.xml", b"<p>open", "not well-formed"),
        ("b.xml", b"<TEI><text><body/></text></TEI>", "has no text"),
        ("b.txt", "é".encode("latin-1"), "not UTF-8"),
        ("b.txt", "text".encode("utf-16-le"), "UTF-16"),
        ("b.txt.gz", gzip.compress(b"text" * 99)[:-9], "not a whole gzip"),
        ("b.jsonl.gz", b"plain", "not a whole gzip"),
        ("b.pdf", b"<html>Sign in</html>", "not a readable PDF"),
        ("b.json", b'{"authors": []}', "not a document"),
        ("b.json", b"[" * 100_000, "not JSON"),
        ("b.xml", b"<p>" * 5000 + b"</p>" * 5000, "not well-formed"),
        ("b.jsonl", b"", "holds no documents"),
        ("b.csv", b"BWA,B-Tool", "not CoNLL"),
        ("b.docx", b"PK", "does not read"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_named_and_the_rest_go_on(write, caplog, name, data, complaint):
    inputs = Inputs([write("a.txt", "A"), write(name, data), write("c.txt", "C")])
    assert ([document.id for document in inputs], inputs.failures) == (["a", "c"], 1)
    (message,) = caplog.messages
    assert name in message and complaint in message and "\n" not in message


def test_folders_gzip_and_namesakes(write, caplog):
    write("f/x/p.txt", "one")
    write("f/y/p.TXT.gz", gzip.compress(b"two"))
    write("f/y/q.nxml.gz", gzip.compress(ARTICLE))
    write("f/figure.png", "")
    write("f/.hidden.txt", "")
    inputs = Inputs(["f", "f/x/p.txt"])
    assert ({d.id: d.text for d in inputs}, inputs.count) == ({"x_p": "one", "y_p": "two", "q": "We ran BWA.\n"}, 3)
    assert "1 .png" in caplog.text


def test_wrong_calls_fail_before_any_work(write):
    with pytest.raises(UsageError, match="does not exist"):
        Inputs([write("a.txt", "A"), "missing.txt"])
    with pytest.raises(UsageError, match="Choose methods"):
        Inputs(["a.txt"], "results")
    with pytest.raises(KbnerError, match="holds no"):
        Inputs([write("f/a.png", "").parent])


def test_standard_input(cli):
    record = json.loads(cli("convert", "-", "--format", "jsonl", input=b"We ran\r\nBWA.").stdout)
    assert (record["id"], record["text"]) == ("stdin", "We ran\r\nBWA.")
    for piped in (b'{"text": "We ran BWA."}', b'<?xml version="1.0"?>' + ARTICLE):
        assert cli("convert", "-", "--format", "text", input=piped).stdout == "We ran BWA.\n"


@pytest.mark.parametrize("name", ["a.txt.gz", "a.xml.gz", "a.json.gz"])
def test_the_limit_is_on_what_gzip_unpacks_to(monkeypatch, name):
    monkeypatch.setattr(source, "MAX_FILE_BYTES", 10**6)
    with pytest.raises(KbnerError, match="over the limit"):
        read_bytes(name, gzip.compress(b" " * 10**6) * 60)


def test_an_upload_is_read_like_its_file(write):
    assert read_bytes("p.xml", ARTICLE) == list(Inputs([write("p.xml", ARTICLE)]))
    assert read_bytes(str(write("secret.txt", "on disk")), b"uploaded")[0].text == "uploaded"


def test_pdf_without_its_extra_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "pypdfium2", None)
    for module in [name for name in sys.modules if name.startswith("kbner.corpus.pdf.")]:
        monkeypatch.delitem(sys.modules, module)
    with pytest.raises(KbnerError, match=r"pip install '\.\[pdf\]'"):
        read_bytes("a.pdf", b"%PDF")


def test_pmc_ids(server, monkeypatch, write, caplog):
    monkeypatch.setenv("KBNER_EUROPEPMC_URL", server.url + "/")
    server.routes["/PMC1/fullTextXML"] = [503, ARTICLE]
    server.routes["/PMC3/fullTextXML"] = b"<html><p>Sign in</p></html>"
    server.routes["/PMC4/fullTextXML"] = 403
    inputs = Inputs(["pmc1", "PMC2", "PMC3", "PMC4", write("PMC5", "a local file")])
    assert {d.id: d.text for d in inputs} == {"PMC1": "We ran BWA.\n", "PMC5": "a local file"}
    complaints = ("no open-access full text for PMC2", "PMC3 is not an article", "Could not fetch PMC4")
    assert all(complaint in message for complaint, message in zip(complaints, caplog.messages, strict=True))


def test_xml_never_loads_what_is_outside_it(server, write):
    secret = write("secret.txt", "hidden").resolve().as_uri()
    for address in (secret, f"{server.url}/entity"):
        with pytest.raises(KbnerError, match="&x; which is defined outside"):
            read_bytes("a.xml", f'<!DOCTYPE p [<!ENTITY x SYSTEM "{address}">]><p>a &x;</p>'.encode())
    xml = f'<!DOCTYPE p SYSTEM "{server.url}/p.dtd" [<!ENTITY t "BWA">]><p>&t; <i>&alpha;</i>&ndash;1</p>'
    assert read_bytes("a.xml", xml.encode())[0].text == "BWA α–1\n"
    assert server.asked == []
    dtd = write("p.dtd", "not a DTD, so that loading it would fail").resolve().as_uri()
    xml = f'<!DOCTYPE p SYSTEM "{dtd}"><p><i xml:id="twice">a</i> <i xml:id="twice">b</i></p>'
    assert read_bytes("a.xml", xml.encode())[0].text == "a b\n"
