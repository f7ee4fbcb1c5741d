import time
from contextlib import closing
from dataclasses import replace

import pytest

from benchmarks.harvest_server import Response
from kbner.kb.http import Client, Reply, SourceError
from tests.kb.mock_registries import QUICK, cut_short, gzipped


@pytest.fixture
def get(registries):
    registries.put_json("/file", ["x"] * 5000)

    def fetch(**limits):
        with closing(Client(replace(QUICK, **limits))) as client:
            return client.get(f"{registries.base}/file", Reply.json)

    return fetch


@pytest.mark.parametrize(
    "fault", [Response(b"", 500), Response(b"", 429, {"Retry-After": "soon"}), cut_short, Response(b'["x", ')]
)
def test_a_passing_fault_is_ridden_out(registries, get, fault):
    registries.fail("/file", fault, times=1)
    assert len(get()) == 5000


def test_retry_after_is_obeyed(registries, get):
    registries.fail("/file", Response(b"", 429, {"Retry-After": "1"}), times=1)
    began = time.monotonic()
    get()
    assert time.monotonic() - began >= 1


@pytest.mark.parametrize(
    ("fault", "cause"), [(Response(b"", 429, {"Retry-After": "3600"}), "3,600 s"), (Response(b"", 403), "HTTP 403")]
)
def test_a_server_that_says_no_is_not_asked_again(registries, get, fault, cause):
    registries.fail("/file", fault)
    with pytest.raises(SourceError, match=cause):
        get()
    assert len(registries.requests) == 1


def test_a_compressed_reply_is_read_and_limited_by_its_real_size(registries, get):
    registries.fail("/file", gzipped)
    assert len(get()) == 5000
    with pytest.raises(SourceError, match="larger than the limit"):
        get(reply_size=10_000)


def test_a_reply_declared_too_large_is_not_read(registries, get):
    registries.fail("/file", Response(b"[", headers={"Content-Length": 2**40}))
    with pytest.raises(SourceError, match="limit of 256 MiB"):
        get()


def test_silence_and_slowness_end(registries, get):
    with pytest.raises(SourceError, match="took longer than the limit"):
        get(reply_time=0)
    registries.latency = 0.5
    with pytest.raises(SourceError, match=r"timed out after 0\.05 s .* \(2 attempts\)"):
        get(timeout=0.05)
