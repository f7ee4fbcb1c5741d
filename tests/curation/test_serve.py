import gzip
import json
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from kbner.commands.serve import _listen

TEXT = "The reads were mapped with STAR 2.7.10a."


def call(service, path, body=None, **headers):
    connection = HTTPConnection(urlsplit(service).netloc, timeout=60)
    data = json.dumps(body).encode() if isinstance(body, dict) else body
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    connection.request("GET" if body is None else "POST", path, data, headers)
    with connection.getresponse() as response:
        return response.status, json.loads(response.read())


def test_it_listens_on_loopback_and_answers_as_extract_does(service, cli, toy_model):
    assert service.startswith("http://127.0.0.1:")
    expected = json.loads(cli("extract", toy_model, "-", input=TEXT).stdout)
    with ThreadPoolExecutor(6) as pool:
        replies = list(pool.map(lambda _: call(service, "/extract", {"text": TEXT, "id": "stdin"}), range(6)))
    assert replies == [(200, expected)] * 6
    assert call(service, "/model")[1]["linked_labels"] == ["Tool"]
    assert set(call(service, "/openapi.json")[1]["paths"]) == {"/model", "/extract", "/extract-file"}


def test_a_file_is_read_as_its_name_says(service):
    jats = f"<article><body><sec><title>Methods</title><p>{TEXT}</p></sec></body></article>"
    status, reply = call(service, "/extract-file?name=p.xml.gz&sections=methods", gzip.compress(jats.encode()))
    assert status == 200
    assert "STAR" in [mention["text"] for mention in reply["documents"][0]["mentions"]]


@pytest.mark.parametrize(
    ("path", "body", "status", "complaint"),
    [
        ("/extract", b"not json", 422, "Invalid JSON"),
        ("/extract", {}, 422, "text: Field required"),
        ("/extract", b'{"text": "\\ud800"}', 422, "Invalid JSON"),
        ("/extract", {"text": "a", "threshold": 2}, 422, "threshold"),
        ("/extract", {"text": "a " * 1_000_001}, 413, "limit"),
        ("/extract-file", b"a", 422, "name"),
        ("/extract-file?name=p.pdf", b"no PDF", 422, "p.pdf"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_request_is_explained(service, path, body, status, complaint):
    found, reply = call(service, path, body)
    assert found == status and complaint in reply["detail"]


def test_an_oversized_body_is_refused_whatever_it_claims(service):
    assert call(service, "/extract", b"", Content_Length=str(10**10))[0] == 413
    assert call(service, "/extract", (b" " * 10**6 for _ in range(51)))[0] == 413


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "rebound.example"}, 403),
        ({"Host": "rebound.example", "Origin": "http://rebound.example"}, 403),
        ({"Host": "[oops"}, 403),
        ({"Origin": "https://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec_Fetch_Site": "cross-site"}, 403),
        ({"Host": "localhost:9", "Origin": "http://localhost:9"}, 200),
        ({"Host": "lab.example"}, 200),
    ],
)
def test_only_its_own_page_and_programs_may_call_it(service, headers, status):
    assert call(service, "/extract", {"text": TEXT}, **headers)[0] == status


def test_a_port_in_use_is_explained(service, cli, toy_model):
    result = cli("serve", toy_model, "--port", urlsplit(service).port)
    assert (result.exit_code, "another --port" in result.stderr) == (1, True)


def test_the_missing_extra_is_named(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert "pip install '.[serve]'" in cli("serve", "model").stderr


def test_replies_are_not_held_back_to_fill_a_packet():
    with _listen("127.0.0.1", 0) as listener, socket.create_connection(listener.getsockname()):
        accepted, _ = listener.accept()
        with accepted:
            assert accepted.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)
