"""What a knowledge base holds, and how fresh it is."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from sqlite3 import Connection

from kbner.kb.history import latest_run
from kbner.kb.reading import read_fingerprint


@dataclass(frozen=True, slots=True)
class SourceStats:
    """One source's size and health. `last_error` is that of its last finished run, so a good run clears it."""

    source: str
    harvested: bool
    entries: int
    retired: int
    names: int
    binaries: int
    last_success: str | None
    age_hours: float | None
    last_status: str
    last_error: str | None


@dataclass(frozen=True, slots=True)
class Stats:
    """Counts of live content. `names` and `binaries` count distinct spellings; `tools` counts groups of entries."""

    fingerprint: str
    entries: int
    tools: int
    names: int
    binaries: int
    dangling_references: int
    kinds: dict[str, int]
    sources: tuple[SourceStats, ...]

    def stale(self, max_age: timedelta) -> list[SourceStats]:
        """Return the harvested sources that have had no successful run within `max_age`."""
        return [
            source
            for source in self.sources
            if source.harvested and (source.age_hours is None or timedelta(hours=source.age_hours) > max_age)
        ]


_COUNT_NAMES = "SELECT count(DISTINCT text), count(DISTINCT CASE type WHEN 'binary' THEN text END) FROM live_names"


def read_stats(connection: Connection) -> Stats:
    entries, tools = connection.execute("SELECT count(*), count(DISTINCT tool_id) FROM tool_entries").fetchone()
    names, binaries = connection.execute(_COUNT_NAMES).fetchone()
    (dangling,) = connection.execute("SELECT count(*) FROM dangling_references").fetchone()
    kinds = connection.execute(
        "SELECT kind, count(*) FROM kinds JOIN tool_entries USING (entry_id) GROUP BY kind ORDER BY 2 DESC, kind"
    )
    sources = connection.execute("SELECT name, harvested FROM sources ORDER BY name").fetchall()
    return Stats(
        fingerprint=read_fingerprint(connection),
        entries=entries,
        tools=tools,
        names=names,
        binaries=binaries,
        dangling_references=dangling,
        kinds=dict(kinds),
        sources=tuple(_source_stats(connection, name, bool(harvested)) for name, harvested in sources),
    )


def _source_stats(connection: Connection, source: str, harvested: bool) -> SourceStats:
    total, retired = connection.execute(
        "SELECT count(*), count(retired_run) FROM entries WHERE source = ?", (source,)
    ).fetchone()
    names, binaries = connection.execute(f"{_COUNT_NAMES} WHERE source = ?", (source,)).fetchone()
    # A partial run does not count, or binaries could go stale for a year unseen.
    success = latest_run(connection, source, "status = 'ok'")
    finished = latest_run(connection, source, "status != 'running'")
    latest = latest_run(connection, source)
    succeeded_at = success.finished_at if success else None
    age = datetime.now(UTC) - datetime.fromisoformat(succeeded_at) if succeeded_at else None
    return SourceStats(
        source=source,
        harvested=harvested,
        entries=total - retired,
        retired=retired,
        names=names,
        binaries=binaries,
        last_success=succeeded_at,
        age_hours=None if age is None else age / timedelta(hours=1),
        last_status=latest.status if latest else "",
        last_error=finished.error if finished else None,
    )
