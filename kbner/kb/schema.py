"""The tables and views, as migrations. The comments in the SQL are kept: `.schema` in sqlite3 shows them."""

from sqlite_utils import Database, Migrations

migrations = Migrations("kbner")

_FIRST_SCHEMA = (
    """CREATE TABLE sources (
    name TEXT PRIMARY KEY,
    harvested INTEGER NOT NULL,           -- 0 for an imported list, which never goes stale
    fingerprint TEXT NOT NULL DEFAULT ''  -- of its live entries; empty when it has none
)""",
    """CREATE TABLE runs (                -- one harvest or import of one source
    id INTEGER PRIMARY KEY,
    source TEXT NOT NULL REFERENCES sources(name),
    started_at TEXT NOT NULL,             -- UTC, ISO 8601
    finished_at TEXT,
    status TEXT NOT NULL CHECK (status IN ('running', 'ok', 'partial', 'failed', 'interrupted')),
    complete INTEGER NOT NULL DEFAULT 0,  -- 1 if it listed the whole source, and so could notice removals
    requests INTEGER NOT NULL DEFAULT 0,
    added INTEGER NOT NULL DEFAULT 0,
    updated INTEGER NOT NULL DEFAULT 0,
    retired INTEGER NOT NULL DEFAULT 0,
    error TEXT,
    fingerprint TEXT                      -- of the whole knowledge base after this run
)""",
    """CREATE TABLE entries (             -- one record of one source
    id INTEGER PRIMARY KEY,
    source TEXT NOT NULL REFERENCES sources(name),
    source_id TEXT NOT NULL,
    name TEXT NOT NULL,
    description TEXT NOT NULL,
    homepage TEXT NOT NULL,
    url TEXT NOT NULL,                    -- its page in the source
    added_run INTEGER NOT NULL REFERENCES runs(id),
    retired_run INTEGER REFERENCES runs(id),  -- NULL while the source still lists it
    UNIQUE (source, source_id)
)""",
    """CREATE TABLE names (
    entry_id INTEGER NOT NULL REFERENCES entries(id),
    position INTEGER NOT NULL,            -- 0 is the main name
    text TEXT NOT NULL,
    type TEXT NOT NULL CHECK (type IN ('name', 'alias', 'binary')),
    loose_key TEXT NOT NULL,              -- the text without case, spaces and punctuation
    PRIMARY KEY (entry_id, position)
) WITHOUT ROWID""",
    """CREATE TABLE kinds (
    entry_id INTEGER NOT NULL REFERENCES entries(id),
    kind TEXT NOT NULL,
    PRIMARY KEY (entry_id, kind)
) WITHOUT ROWID""",
    """CREATE TABLE dois (
    entry_id INTEGER NOT NULL REFERENCES entries(id),
    doi TEXT NOT NULL,                    -- bare, in lower case
    PRIMARY KEY (entry_id, doi)
) WITHOUT ROWID""",
    """CREATE TABLE cross_references (    -- what an entry calls itself elsewhere; the target need not exist
    entry_id INTEGER NOT NULL REFERENCES entries(id),
    source TEXT NOT NULL,
    source_id TEXT NOT NULL,
    PRIMARY KEY (entry_id, source, source_id)
) WITHOUT ROWID""",
    """CREATE TABLE tool_entries (        -- live entries that are one tool share a tool_id
    entry_id INTEGER PRIMARY KEY REFERENCES entries(id),
    tool_id INTEGER NOT NULL REFERENCES entries(id)  -- the entry that stands for the tool
)""",
    """CREATE TABLE changes (
    id INTEGER PRIMARY KEY,
    run_id INTEGER NOT NULL REFERENCES runs(id),
    entry_id INTEGER NOT NULL REFERENCES entries(id),
    change TEXT NOT NULL,                 -- added, retired, restored, renamed, name added, name removed, updated
    name TEXT NOT NULL,                   -- the entry's main name after the change
    detail TEXT NOT NULL                  -- the former name, the name that came or went, or the fields updated
)""",
    """CREATE TABLE harvest_memory (      -- what makes a refresh cheap; deleting rows only costs requests
    source TEXT NOT NULL REFERENCES sources(name),
    shelf TEXT NOT NULL,                  -- 'state' is saved with the entries, 'downloads' as the work goes
    key TEXT NOT NULL,
    value TEXT NOT NULL,                  -- JSON
    PRIMARY KEY (source, shelf, key)
)""",
    "CREATE INDEX names_by_key ON names (loose_key)",
    # A near match needs only the keys of about the same length.
    "CREATE INDEX names_by_length ON names (length(loose_key), loose_key)",
    "CREATE INDEX entries_by_source_id ON entries (source_id COLLATE NOCASE)",
    "CREATE INDEX tool_entries_by_tool ON tool_entries (tool_id)",
    "CREATE INDEX changes_by_run ON changes (run_id)",
    "CREATE INDEX runs_by_source ON runs (source)",
    """CREATE VIEW live_entries AS
SELECT id, source, source_id, name, tool_id,
    (SELECT group_concat(kind, ', ') FROM kinds WHERE kinds.entry_id = id) AS kinds,
    (SELECT group_concat(text, ', ') FROM names WHERE names.entry_id = id AND type = 'binary') AS binaries,
    description, homepage, url
FROM entries JOIN tool_entries ON tool_entries.entry_id = id""",
    """CREATE VIEW live_names AS
SELECT text, type, source, source_id, entry_id
FROM names JOIN entries ON entries.id = entry_id WHERE retired_run IS NULL""",
    """CREATE VIEW tools AS
SELECT tool_id AS id, lead.name, group_concat(member.source || ':' || member.source_id, ', ') AS entries,
    lead.description, lead.homepage
FROM tool_entries JOIN entries AS lead ON lead.id = tool_id JOIN entries AS member ON member.id = entry_id
GROUP BY tool_id""",
    """CREATE VIEW history AS
SELECT changes.id, finished_at AS at, runs.source, source_id, change, changes.name, detail, run_id
FROM changes JOIN runs ON runs.id = run_id JOIN entries ON entries.id = entry_id""",
    """CREATE VIEW dangling_references AS  -- references to an id that a source held here does not list
SELECT citing.source, citing.source_id, cited.source AS cited_source, cited.source_id AS cited_id
FROM cross_references AS cited JOIN entries AS citing ON citing.id = entry_id
WHERE citing.retired_run IS NULL
    AND cited.source IN (SELECT name FROM sources WHERE fingerprint != '')
    AND NOT EXISTS (
        SELECT 1 FROM entries WHERE source = cited.source AND source_id = cited.source_id AND retired_run IS NULL
    )""",
)


@migrations()
def first_schema(db: Database) -> None:
    for statement in _FIRST_SCHEMA:
        db.execute(statement)
    # The writer keeps the index in step itself: triggers would flush it after every row.
    db.table("entries").enable_fts(["name", "description"], tokenize="porter unicode61")
