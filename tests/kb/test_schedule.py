import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from kbner.kb.schedule import Schedule, cron_line, systemd_units
from tests.kb.mock_registries import names

AWKWARD = 'my "lab" 100% it\'s $HOME `x` \\% é;#'


def as_cron_runs_it(line):
    """Cron ends the command at a bare %, and takes the backslash off an escaped one."""
    command = re.match(r"(?:\\.|[^%\\\n])*", line.split(" ", 5)[5])[0]
    return subprocess.run(
        ["sh", "-c", re.sub(r"\\(.)", lambda m: "%" if m[1] == "%" else m[0], command)], capture_output=True, text=True
    )


def needs(program):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    return program


def test_the_cron_line_harvests_quietly_and_speaks_only_on_failure(registries, cli):
    db = Path(AWKWARD) / "kb.db"
    db.parent.mkdir()
    line = cli("schedule", "--cron", "bioweb", f"--db={db}", "--at=23:05", *registries.fill().url_options()).stdout
    assert line.startswith("5 23 * * * ") and line.count("\n") == 1
    done = as_cron_runs_it(line)
    assert (done.stdout, done.stderr) == ("", "")
    assert "drawtree" in names(db) and "bioweb: 2 added" in Path(f"{db}.log").read_text()


def test_the_cron_line_prints_the_log_when_the_harvest_fails(tmp_path):
    program = tmp_path / AWKWARD
    program.write_text("#!/bin/sh\necho it broke >&2; exit 1\n")
    program.chmod(0o755)
    line = cron_line(Schedule(tmp_path / "kb.db", every="week"), program)
    assert line.startswith("17 4 * * 1 ") and as_cron_runs_it(line).stdout == "it broke\n"


def test_systemd_accepts_the_units_and_reads_the_paths_back(cli, tmp_path):
    Path(AWKWARD).mkdir()
    result = cli("schedule", "--systemd", f"--db={AWKWARD}/kb.db", "--every=week", "--out=units")
    verify = [needs("systemd-analyze"), "verify", *(str(tmp_path / path) for path in result.stdout.splitlines())]
    checked = subprocess.run(verify, capture_output=True, text=True)
    assert checked.returncode == 0 and "kbner-harvest" not in checked.stderr
    dump = subprocess.run(verify, capture_output=True, text=True, env=os.environ | {"SYSTEMD_LOG_LEVEL": "debug"})
    parsed = re.search(r"Command Line: (.*kbner.*)", dump.stdout + dump.stderr)[1]
    # The dump is quoted for a shell, and $$ becomes $ only when the service starts.
    words = [re.sub(r"\\([$`])", r"\1", word).replace("$$", "$") for word in shlex.split(parsed)]
    assert words[1:7] == [sys.executable, "-P", "-m", "kbner", "harvest", f"--db={tmp_path / AWKWARD}/kb.db"]


def test_units_are_printed_and_never_overwritten(cli, tmp_path):
    printed = cli("schedule", "--systemd").stdout
    assert all(unit in printed for unit in systemd_units(Schedule(tmp_path / "kb.db"), Path(sys.executable)).values())
    assert [cli("schedule", "--systemd", "--out=u", *more).exit_code for more in ([], [], ["--at=01:00"])] == [0, 0, 2]


@pytest.mark.parametrize("install", [[], ["--install=kbner @ git+https://example.org/kbner.git"]])
def test_actionlint_accepts_the_workflow(cli, install):
    workflow = cli("schedule", "--github", "biotools", "--db=my lab: it's/kb.db", *install).stdout
    command = json.loads(re.search(r"name: Harvest\n +run: (.*)", workflow)[1])
    assert shlex.split(command) == ["kbner", "harvest", "--db=my lab: it's/kb.db", "biotools"]
    checked = subprocess.run([needs("actionlint"), "-"], input=workflow, capture_output=True, text=True)
    assert (checked.returncode, checked.stdout) == (0, "")


@pytest.mark.parametrize(
    "arguments",
    [
        [],
        ["--cron", "--github"],
        ["--cron", "biotool"],
        ["--cron", "--db=a\nb"],
        ["--systemd", "--db=a\nb"],
        ["--cron", "--db=missing/kb.db"],
        ["--cron", "--out=units"],
        ["--github", "--db=/data/kb.db"],
        ["--github", "--db=${{ secrets.X }}/kb.db"],
        ["--github", "--url=bioconda=https://me:secret@example.org"],
    ],
)
def test_what_could_not_run_is_refused(cli, arguments):
    result = cli("schedule", *arguments)
    assert (result.exit_code, result.stdout) == (2, "")
