"""The record of runs, and of what each one changed."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from sqlite3 import Connection
from typing import Literal

from kbner.errors import UsageError
from kbner.kb.reading import read_fingerprint
from kbner.kb.writing import Tally

Status = Literal["running", "ok", "partial", "failed", "interrupted"]

INTERRUPTED = "the run was stopped before it finished"
_UNITS = {"h": "hours", "d": "days", "w": "weeks"}


@dataclass(frozen=True, slots=True)
class Run:
    """One harvest or import of one source. A `partial` run saved its entries but could not get all binaries."""

    source: str
    started_at: str
    finished_at: str | None
    status: Status
    complete: bool = False
    requests: int = 0
    added: int = 0
    updated: int = 0
    retired: int = 0
    error: str | None = None
    fingerprint: str | None = None


@dataclass(frozen=True, slots=True)
class Change:
    """One thing that happened to an entry. `detail` is the former name, the name that came or went, or the fields."""

    at: str
    source: str
    id: str
    change: str
    name: str
    detail: str


def timestamp(moment: datetime | None = None) -> str:
    """Return `moment`, or now, in the stored form, which sorts as text."""
    return (moment or datetime.now(UTC)).astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def parse_duration(text: str) -> timedelta:
    """Read a length of time such as 36h, 7d or 2w."""
    found = re.fullmatch(r"(\d{1,4}(?:\.\d+)?) ?([hdw])", text.strip().lower())
    if not found:
        raise UsageError(f"{text!r} is not a length of time. Write hours, days or weeks, as in 36h, 7d or 2w.")
    return timedelta(**{_UNITS[found[2]]: float(found[1])})


def parse_moment(text: str) -> datetime:
    """Read an ISO date or time (UTC unless it says otherwise), or a length of time before now."""
    try:
        moment = datetime.fromisoformat(text.strip())
    except ValueError:
        try:
            return datetime.now(UTC) - parse_duration(text)
        except UsageError:
            raise UsageError(f"{text!r} is not a time. Write a date such as 2026-01-31, or 36h, 7d or 2w.") from None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def start_run(connection: Connection, source: str, *, harvested: bool) -> int:
    """Record that a run began. The caller is the sole writer, so any run still open was killed."""
    connection.execute("UPDATE runs SET status = 'interrupted', error = ? WHERE status = 'running'", (INTERRUPTED,))
    connection.execute("INSERT OR IGNORE INTO sources (name, harvested) VALUES (?, ?)", (source, harvested))
    started = connection.execute(
        "INSERT INTO runs (source, started_at, status) VALUES (?, ?, 'running')", (source, timestamp())
    )
    return started.lastrowid or 0


def finish_run(
    connection: Connection,
    run_id: int,
    status: Status,
    *,
    tally: Tally | None = None,
    complete: bool = False,
    requests: int = 0,
    error: str | None = None,
) -> Run:
    tally = tally or Tally()
    counts = (requests, tally.added, tally.updated, tally.retired)
    connection.execute(
        "UPDATE runs SET finished_at = ?, status = ?, complete = ?, requests = ?, added = ?, updated = ?, "
        "retired = ?, error = ?, fingerprint = ? WHERE id = ?",
        (timestamp(), status, complete, *counts, error, read_fingerprint(connection), run_id),
    )
    return _runs(connection, "id = ?", run_id)[0]


def read_runs(connection: Connection, since: datetime | None = None) -> list[Run]:
    return _runs(connection, "started_at >= ?", timestamp(since) if since else "")


def latest_run(connection: Connection, source: str, condition: str = "TRUE") -> Run | None:
    """Return the source's newest run that meets an SQL `condition`."""
    runs = _runs(connection, f"id = (SELECT max(id) FROM runs WHERE source = ? AND {condition})", source)
    return runs[0] if runs else None


def read_changes(connection: Connection, since: datetime | None = None) -> list[Change]:
    rows = connection.execute(
        "SELECT at, source, source_id, change, name, detail FROM history "
        "WHERE run_id IN (SELECT id FROM runs WHERE finished_at >= ?) ORDER BY id",
        (timestamp(since) if since else "",),
    )
    return [Change(*row) for row in rows]


def _runs(connection: Connection, condition: str, argument: int | str) -> list[Run]:
    rows = connection.execute(
        "SELECT source, started_at, finished_at, status, complete, requests, added, updated, retired, error, "
        f"fingerprint FROM runs WHERE {condition} ORDER BY id",
        (argument,),
    )
    return [
        Run(source, began, ended, status, bool(whole), *rest) for source, began, ended, status, whole, *rest in rows
    ]
