"""A harvest's schedule, written for cron, systemd or GitHub Actions with each one's own quoting."""

import json
import re
import shlex
from dataclasses import dataclass
from datetime import time
from pathlib import PurePath
from typing import Literal

from kbner.errors import UsageError

# A run that finds the last one still going waits this long for it, rather than failing at once.
_WAIT_SECONDS = "600"


@dataclass(frozen=True, slots=True)
class Schedule:
    """When to harvest, into which file, and with which further arguments. A weekly harvest runs on Mondays."""

    db: PurePath
    arguments: tuple[str, ...] = ()
    every: Literal["day", "week"] = "day"
    at: time = time(4, 17)

    @property
    def cron_times(self) -> str:
        return f"{self.at.minute} {self.at.hour} * * {'*' if self.every == 'day' else '1'}"

    @property
    def harvest(self) -> list[str]:
        return ["harvest", f"--db={self.db}", *self.arguments]


def cron_line(schedule: Schedule, python: PurePath) -> str:
    """Return a crontab line that keeps a log beside the knowledge base and prints, so cron mails, only on failure."""
    log = f"{schedule.db}.log"
    run = _shell([*_kbner(python), *schedule.harvest, "--wait", _WAIT_SECONDS])
    command = f"{run} >> {_shell([log])} 2>&1 || tail -n 20 {_shell([log])}"
    # cron reads % as a line break even inside quotes. A backslash before it would undo the escape, hence the ''.
    escaped = command.replace("\\%", "\\''%").replace("%", r"\%")
    return f"{schedule.cron_times} {escaped}\n"


def systemd_units(schedule: Schedule, python: PurePath) -> dict[str, str]:
    """Return a user service and its timer, by file name."""
    # Through env, because systemd allows no quote or backslash in the program's own path.
    words = ["/usr/bin/env", *_kbner(python), *schedule.harvest, "--wait", _WAIT_SECONDS]
    if "=" in str(python):
        del words[0]  # env would take the path for a variable
    weekday = "" if schedule.every == "day" else "Mon "
    return {
        "kbner-harvest.service": f"""\
[Unit]
Description=Refresh the kbner knowledge base

[Service]
Type=oneshot
ExecStart={" ".join(map(_systemd_word, words))}
TimeoutStartSec=6h
Nice=10
""",
        "kbner-harvest.timer": f"""\
[Unit]
Description=Refresh the kbner knowledge base every {schedule.every}

[Timer]
OnCalendar={weekday}*-*-* {schedule.at:%H:%M}:00
RandomizedDelaySec=15min
Persistent=true

[Install]
WantedBy=timers.target
""",
    }


def github_workflow(schedule: Schedule, requirement: str | None) -> str:
    """Return a workflow that keeps the knowledge base as the asset of a release, which never expires.

    With no `requirement` for pip, kbner is installed from the repository that the workflow runs in.
    """
    checkout = "" if requirement else "      - uses: actions/checkout@v5\n"
    requirement = requirement or "."
    db = schedule.db
    if db.is_absolute() or ".." in db.parts:
        raise UsageError(f"A workflow runs in its own folder, so --db {db} must be a relative path such as kb.db.")
    if not re.fullmatch(r"\w[\w.-]*", db.name, re.ASCII) or "#" in str(db):
        raise UsageError(f"GitHub would rename the file {db.name!r}. Name it with letters, digits, dots and hyphens.")
    if any("${{" in word for word in (*schedule.harvest, requirement)):
        raise UsageError("GitHub would evaluate ${{ as an expression. Leave it out of the arguments.")
    path = f"./{db}"
    return f"""\
name: Refresh the knowledge base
on:
  schedule:
    - cron: "{schedule.cron_times}" # UTC
  workflow_dispatch:
permissions:
  contents: write
  actions: write
concurrency:
  group: kbner-harvest
jobs:
  harvest:
    runs-on: ubuntu-latest
    timeout-minutes: 180
    env:
      GH_REPO: ${{{{ github.repository }}}}
      DB: {_yaml(path)}
    steps:
{checkout}\
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install kbner
        run: {_yaml(_shell(["python", "-m", "pip", "install", requirement]))}
      - name: Fetch the last knowledge base
        id: fetch
        env:
          GH_TOKEN: ${{{{ github.token }}}}
        run: |
          tags=$(gh release list --limit 1000 --json tagName --jq '.[].tagName')
          if ! grep -qx knowledge-base <<< "$tags"; then
            gh release create knowledge-base --latest=false --notes "Refreshed by kbner harvest."
          fi
          mkdir -p "$(dirname "$DB")"
          assets=$(gh release view knowledge-base --json assets --jq '.assets[] | select(.state == "uploaded") | .name')
          for asset in "{db.name}" "{db.name}.copy"; do
            if grep -qxF "$asset" <<< "$assets"; then
              gh release download knowledge-base --pattern "$asset" --output "$DB" --clobber
              break
            fi
          done
      - name: Harvest
        run: {_yaml(_shell(["kbner", *schedule.harvest]))}
      - name: Keep the knowledge base, even if a source failed
        if: ${{{{ !cancelled() && steps.fetch.outcome == 'success' }}}}
        env:
          GH_TOKEN: ${{{{ github.token }}}}
        run: |
          kbner kb stats --db "$DB"
          # Replacing an asset deletes it first, so a copy goes up before the file itself is touched.
          cp "$DB" "$DB.copy"
          gh release upload knowledge-base "$DB.copy" --clobber
          gh release upload knowledge-base "$DB" --clobber
      - name: Keep GitHub from switching the schedule off in a quiet repository
        if: ${{{{ !cancelled() }}}}
        continue-on-error: true
        env:
          GH_TOKEN: ${{{{ github.token }}}}
        run: gh api -X PUT "repos/$GH_REPO/actions/workflows/$(basename "${{GITHUB_WORKFLOW_REF%@*}}")/enable"
"""


def _kbner(python: PurePath) -> list[str]:
    # -P keeps a folder called kbner in the home directory, where jobs start, from shadowing the package.
    return [str(python), "-P", "-m", "kbner"]


def _one_line(word: str) -> str:
    if not word.isprintable():
        raise UsageError(f"{word!r} holds a line break or another control character. Use a path without it.")
    return word


def _shell(words: list[str]) -> str:
    return shlex.join(map(_one_line, words))


def _systemd_word(word: str) -> str:
    if re.fullmatch(r"[\w/.:=,-]+", _one_line(word), re.ASCII):
        return word
    escaped = re.sub(r'([\\"])', r"\\\1", word).replace("%", "%%").replace("$", "$$")
    return f'"{escaped}"'


def _yaml(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
