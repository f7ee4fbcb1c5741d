import hashlib
import io
import json
import tarfile
import zipfile
from pathlib import Path

import pytest

from kbner.corpus.dataset import load_corpus
from kbner.errors import KbnerError

RECORDS = {"biotoflow": "/api/records/14900544", "somesci": "/api/records/4701763"}


def brat(*paths):
    files = {f"{path}.txt": f"BWA in {path.rpartition('/')[2]}".encode() for path in paths}
    return files | {f"{path}.ann": b"T1\tTool 0 3\tBWA\n" for path in paths}


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, body in files.items():
            archive.writestr(name, body)
    return data.getvalue()


def tarred(files):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w:gz") as archive:
        for name, body in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(body)
            archive.addfile(member, io.BytesIO(body))
    return data.getvalue()


@pytest.fixture
def publish(server, monkeypatch):
    monkeypatch.setenv("KBNER_ZENODO_URL", server.url)

    def publish(files, name="biotoflow"):
        listed = [
            {
                "key": key,
                "size": len(body),
                "checksum": f"md5:{hashlib.md5(body).hexdigest()}",
                "links": {"self": f"{server.url}/files/{key}"},
            }
            for key, body in files.items()
        ]
        server.routes[RECORDS[name]] = json.dumps({"files": listed}).encode()
        server.routes.update({f"/files/{key}": body for key, body in files.items()})

    return publish


def ids(corpus):
    return ["".join(sorted(d.id for d in part)) for part in (corpus.train, corpus.dev, corpus.test)]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"c.zip": zipped(brat("C/a", "C/b") | {"__MACOSX/C/._a.ann": b"\0"}), "README.md": b"x"}, ["ab", "", ""]),
        ({"c.tar.gz": tarred(brat("all/a", "all/b", "all/c", "train/a", "dev/b", "test/c"))}, ["a", "b", "c"]),
        ({"c.zip": zipped({"train.zip": zipped(brat("a")), "test.tgz": tarred(brat("c"))})}, ["a", "", "c"]),
        ({"c.v1.zip": zipped(brat("x/a")), "c.v2.zip": zipped(brat("x/b")), "c": b"a file"}, ["ab", "", ""]),
    ],
)
def test_archive_layouts(publish, files, expected):
    publish(files)
    assert ids(load_corpus("biotoflow")) == expected


def test_alternative_splits_are_kept_apart(publish):
    publish({"c.zip": zipped(brat("s1/train/a", "s1/val/b", "s2/train/b", "s2/val/a", "test/c"))})
    corpus = load_corpus("biotoflow")
    assert (ids(corpus), corpus.dev_sets) == (["a", "b", "c"], ({"b"}, {"a"}))


@pytest.mark.parametrize(("name", "licence"), [("biotoflow", "CC BY-NC-SA 2.0"), ("somesci", "CC BY 4.0")])
def test_it_is_fetched_once_and_the_licence_is_shown_every_time(publish, server, caplog, name, licence):
    publish({"c.zip": zipped(brat("a"))}, name)
    assert load_corpus(name) == load_corpus(name)
    assert len(server.asked) == 2
    assert caplog.text.count(licence) == 2


@pytest.mark.parametrize(
    ("route", "reply"),
    [
        ("/files/c.zip", zipped(brat("z"))),
        ("/files/c.zip", b"x" * 100_000),
        ("/files/c.zip", 503),
        (RECORDS["biotoflow"], 404),
        (RECORDS["biotoflow"], b"<html>Down for maintenance</html>"),
        (RECORDS["biotoflow"], b'{"files": []}'),
    ],
    ids=["checksum", "size", "file", "record", "html", "empty"],
)
def test_a_failed_download_says_what_to_do_and_is_not_kept(publish, server, route, reply):
    publish({"c.zip": zipped(brat("a"))})
    server.routes[route] = reply
    with pytest.raises(KbnerError, match=r"Could not fetch biotoflow .* unpack it and give that folder"):
        load_corpus("biotoflow")
    publish({"c.zip": zipped(brat("a"))})
    assert ids(load_corpus("biotoflow")) == ["a", "", ""]


@pytest.mark.parametrize("body", [b"not an archive", tarred(brat("a"))[:-30], tarred(brat("../../../../escaped"))])
def test_a_damaged_or_unsafe_archive_is_refused(publish, body):
    publish({"c.tgz": body})
    with pytest.raises(KbnerError, match="Could not fetch"):
        load_corpus("biotoflow")
    assert not list(Path().rglob("*.ann"))
