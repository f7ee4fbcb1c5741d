"""Follows a page's examples as a reader would, but in this process, since each start of torch costs seconds."""

import csv
import json
import os
import shlex
import sqlite3
import subprocess
import tomllib
from contextlib import closing
from pathlib import Path

import pytest

from tests.manual.pages import shell_lines

# These install or configure something on the reader's machine.
_NOT_RUN = {".", "make", "pip", "systemctl", "loginctl", "journalctl", "gh"}
_SERVED_AT = "http://127.0.0.1:8000/"
_ADDED = {"serve": ["--port", "0"], "distil": ["--minutes", "0.0001"]}


def words_of(line):
    """Split a line as a shell would, and return the words before any `>` and the file after it."""
    words = [os.path.expanduser(os.path.expandvars(word)) for word in shlex.split(line, comments=True)]  # noqa: PTH111
    return (words[:-2], words[-1]) if ">" in words else (words, None)


class Reader:
    """`addresses` maps those in the manual to their stand-ins on loopback."""

    def __init__(self, cli, monkeypatch, addresses):
        self._cli, self._monkeypatch, self._addresses = cli, monkeypatch, dict(addresses)
        self._names = {}
        self._database = "kb.db"
        self.printed = []

    def follow(self, block):
        if block.file:
            Path(block.file).write_text(self._on_loopback(block.text), encoding="utf-8")
        if "slurm" in block.text.lower():
            return
        if block.language == "sh":
            for line in shell_lines(block):
                self._run(*words_of(self._on_loopback(line)))
        elif block.language == "python":
            exec(block.text, self._names)
        elif block.language == "sql":
            with closing(sqlite3.connect(f"file:{self._database}?mode=ro", uri=True)) as db:
                self.printed += [db.execute(query).fetchall() for query in block.text.split(";")[:-1]]
        elif block.language in ("toml", "json"):
            (tomllib if block.language == "toml" else json).loads(block.text)

    def _on_loopback(self, text):
        for address, stand_in in self._addresses.items():
            text = text.replace(address, stand_in)
        return text

    def _run(self, words, redirect):
        program, *arguments = words
        if program == "kbner":
            output = self._kbner(arguments)
            if redirect:
                Path(redirect).write_text(output, encoding="utf-8")
            self.printed.append(output)
        elif program == "export":
            for setting in arguments:
                self._monkeypatch.setenv(*setting.split("=", 1))
        elif program == "curl":
            # curl is out of reach of the guard on this process's sockets.
            assert all(word.startswith(self._addresses[_SERVED_AT]) for word in arguments if "://" in word)
            done = subprocess.run(["curl", "-q", "--fail", *arguments], capture_output=True, check=True)
            self.printed.append(json.loads(done.stdout))
        elif program not in _NOT_RUN:
            pytest.fail(f"The manual runs {program}. Say here whether to run it.")

    def _kbner(self, arguments):
        result = self._cli(*arguments, *_ADDED.get(arguments[0], ()))
        is_verdict = arguments[0] == "check" and "Retraining is due" in result.stderr
        assert result.exit_code == 0 or is_verdict, f"kbner {shlex.join(arguments)}\n{result.stderr}"
        out = arguments[arguments.index("--out") + 1] if "--out" in arguments else ""
        assert Path(out).exists()
        if arguments[0] == "serve":
            self._addresses[_SERVED_AT] = result.stdout.strip()
        elif arguments[0] == "discover":
            _accept_all(Path(out))
        elif out.endswith(".db"):
            self._database = out
        return result.stdout


def _accept_all(sheet):
    with sheet.open(encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    assert header[0] == "accept"
    with sheet.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *(["yes", *row[1:]] for row in rows)])
