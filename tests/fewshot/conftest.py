import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from tests import tiny


@pytest.fixture(autouse=True)
def _own_cache_and_no_key(monkeypatch, tmp_path):
    monkeypatch.setenv("KBNER_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("KBNER_LLM_KEY", raising=False)
    monkeypatch.delenv("KBNER_LLM_ENDPOINT", raising=False)
    monkeypatch.setattr("kbner.fewshot.endpoint._PAUSES", (0, 0, 0))


@pytest.fixture
def service():
    """A chat endpoint on loopback that knows the toy tools, and always adds one that is not there.

    It first gives its `faults`, each a status and a body. It refuses any text with the word overloaded.
    """
    asked, keys, faults = [], [], []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            question = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            asked.append(question)
            keys.append(self.headers["Authorization"])
            text = question["messages"][-1]["content"].rpartition("Text: ")[2].partition("\n")[0]
            lines = [f"Tool: {tool}" for tool in (*re.findall("|".join(tiny.TOOLS), text), "Invented")]
            reply = {"choices": [{"message": {"content": "\n".join(lines)}, "finish_reason": "stop"}]}
            status, body = faults.pop(0) if faults else (200, json.dumps(reply))
            if self.path != "/v1/chat/completions" or "overloaded" in text:
                status, body = (503 if "overloaded" in text else 404), "No."
            self.send_response(status)
            self.send_header("Location", "/v1/chat/completions")
            self.end_headers()
            self.wfile.write(body.encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as httpd:
        threading.Thread(target=httpd.serve_forever, args=(0.01,), daemon=True).start()
        yield SimpleNamespace(url=f"http://127.0.0.1:{httpd.server_port}/v1", asked=asked, keys=keys, faults=faults)
        httpd.shutdown()
