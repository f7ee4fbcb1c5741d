import signal
import subprocess
import sys

import pytest


@pytest.fixture(scope="session")
def service(toy_model):
    """The address of a real `kbner serve`."""
    pytest.importorskip("uvicorn")
    command = [sys.executable, "-m", "kbner", "serve", toy_model, "--port", "0", "--allow-host", "Lab.example"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.send_signal(signal.SIGINT)
