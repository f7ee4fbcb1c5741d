import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest

from kbner.document import Document, Mention, Relation
from kbner.progress import log


@pytest.fixture(autouse=True)
def _only_loopback(monkeypatch, tmp_path):
    """No test may reach a real service, whatever it forgets to set."""
    monkeypatch.setenv("KBNER_ZENODO_URL", "loopback-not-set")
    monkeypatch.setenv("KBNER_EUROPEPMC_URL", "loopback-not-set")
    monkeypatch.setenv("KBNER_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(log, "handlers", [])


@pytest.fixture
def write():
    def write(name, content):
        path = Path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def server():
    """A loopback server. `routes` maps a path to a body, a status, or a list of these to give in turn."""
    routes, asked = {}, []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            reply = routes.get(self.path, 404)
            if isinstance(reply, list):
                reply = reply.pop(0)
            status, body = (reply, b"") if isinstance(reply, int) else (200, reply)
            self.send_response(status)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as httpd:
        threading.Thread(target=httpd.serve_forever, args=(0.01,), daemon=True).start()
        yield SimpleNamespace(url=f"http://127.0.0.1:{httpd.server_port}", routes=routes, asked=asked)
        httpd.shutdown()


@pytest.fixture
def nested():
    """A mention inside another, a span with two labels, a label with a hyphen, and both kinds of relation."""
    text = "Reads 𝛼 went to STAR v2.7.10a.\nSee github.com/lab/flow for it."

    def mention(id, label, quote):
        return Mention(id, label, text.index(quote), text.index(quote) + len(quote), quote)

    mentions = (
        mention("T1", "Tool", "STAR"),
        mention("T2", "Version", "2.7.10a"),
        mention("T3", "Biblio", "github.com/lab/flow"),
        mention("T4", "Workflow-Name", "flow"),
        mention("T5", "Tool", "flow"),
    )
    relations = (Relation("VersionOf", "T2", "T1"), Relation("Synonym", "T1", "T5", symmetric=True))
    return Document("paper", text, mentions, relations)
