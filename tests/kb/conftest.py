import socket

import pytest

from tests.kb.mock_registries import MockRegistries


@pytest.fixture
def _loopback_only(monkeypatch):
    """Make sure that a slip in a test can never reach a real registry."""
    resolve = socket.getaddrinfo

    def guarded(host, *arguments, **options):
        if host != "127.0.0.1":
            pytest.fail(f"a test tried to reach {host}")
        return resolve(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", guarded)
    monkeypatch.setenv("no_proxy", "*")


@pytest.fixture
def registries(_loopback_only):
    with MockRegistries() as running:
        yield running


@pytest.fixture
def harvested(registries):
    """Filled registries, harvested into kb.db."""
    assert {run.status for run in registries.fill().harvest().values()} == {"ok"}
    registries.requests.clear()
    return registries
