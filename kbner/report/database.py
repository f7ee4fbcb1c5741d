"""Results as an SQLite database, for querying a corpus. `.schema` in sqlite3 shows the comments."""

from collections.abc import Iterable, Sequence
from sqlite3 import Connection

from kbner.report.places import Places
from kbner.report.workflow import WorkflowCard, zone_of

FORMAT_VERSION = 1

_SCHEMA = f"""
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE documents (document TEXT PRIMARY KEY, title TEXT NOT NULL, text TEXT NOT NULL);
CREATE TABLE mentions (
    document TEXT NOT NULL REFERENCES documents,
    mention TEXT NOT NULL,
    label TEXT NOT NULL,
    text TEXT NOT NULL,
    start INTEGER NOT NULL,  -- in characters from 0, so substr(documents.text, start + 1, "end" - start) is the text
    "end" INTEGER NOT NULL,
    score REAL,
    thing TEXT,              -- the first mention of the same tool, data set or the like
    section TEXT NOT NULL,
    zone TEXT NOT NULL,      -- the sentence's argumentative zones, with commas between
    sentence TEXT NOT NULL,
    sentence_start INTEGER NOT NULL,
    PRIMARY KEY (document, mention)
);
CREATE TABLE mention_links (document TEXT NOT NULL, mention TEXT NOT NULL, source TEXT NOT NULL, id TEXT NOT NULL,
    url TEXT NOT NULL, FOREIGN KEY (document, mention) REFERENCES mentions);
CREATE TABLE mention_relations (document TEXT NOT NULL, type TEXT NOT NULL, head TEXT NOT NULL, tail TEXT NOT NULL,
    score REAL, FOREIGN KEY (document, head) REFERENCES mentions, FOREIGN KEY (document, tail) REFERENCES mentions);
CREATE TABLE card_things (document TEXT NOT NULL, thing TEXT NOT NULL, role TEXT NOT NULL, name TEXT NOT NULL,
    entry TEXT, mentions INTEGER NOT NULL, score REAL, PRIMARY KEY (document, thing));
CREATE TABLE card_details (document TEXT NOT NULL, thing TEXT NOT NULL, detail TEXT NOT NULL, mention TEXT NOT NULL,
    text TEXT NOT NULL, start INTEGER NOT NULL, "end" INTEGER NOT NULL,  -- the 11 of "MEGA 11" is a part of a mention
    FOREIGN KEY (document, thing) REFERENCES card_things, FOREIGN KEY (document, mention) REFERENCES mentions);

CREATE VIEW things AS  -- one row for each tool, data set or the like in each paper, placed at its first mention
SELECT t.document, t.thing, role, name, entry, (
        SELECT group_concat(d.text, ' | ') FROM card_details AS d
        WHERE d.document = t.document AND d.thing = t.thing AND detail = 'version'
    ) AS version, t.mentions, t.score, start, "end", section, zone, sentence
FROM card_things AS t JOIN mentions AS m ON m.document = t.document AND m.mention = t.thing;
CREATE VIEW details AS  -- a thing's versions, citations, parameters, inputs, outputs and so on
SELECT d.document, d.thing, role, name, entry, detail, d.text, d.start, d."end", sentence
FROM card_details AS d JOIN card_things USING (document, thing)
JOIN mentions AS m ON m.document = d.document AND m.mention = d.mention;
CREATE VIEW links AS
SELECT document, mention, label, text, source, id, url, start, "end", sentence
FROM mention_links JOIN mentions USING (document, mention);
CREATE VIEW relations AS
SELECT r.document, type, r.score, head, h.text AS head_text, h.start AS head_start, h."end" AS head_end,
    tail, t.text AS tail_text, t.start AS tail_start, t."end" AS tail_end, h.sentence
FROM mention_relations AS r JOIN mentions AS h ON h.document = r.document AND h.mention = head
JOIN mentions AS t ON t.document = r.document AND t.mention = tail;
"""
_INDEXES = """
CREATE INDEX mentions_by_label ON mentions (label, text);
CREATE INDEX links_by_entry ON mention_links (source, id);
CREATE INDEX links_by_mention ON mention_links (document, mention);
CREATE INDEX relations_by_head ON mention_relations (document, head);
CREATE INDEX things_by_name ON card_things (name COLLATE NOCASE);
CREATE INDEX details_by_thing ON card_details (document, thing);
"""


class DatabaseWriter:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        connection.executescript(_SCHEMA)

    def write(self, card: WorkflowCard, places: Places) -> None:
        document = card.document
        things = {thing.mentions[0].id: thing for thing in card.things}
        thing_of = {mention.id: key for key, thing in things.items() for mention in thing.mentions}

        def insert(table: str, rows: Iterable[Sequence[object]]) -> None:
            for row in rows:
                self._connection.execute(f"INSERT INTO {table} VALUES (?{', ?' * len(row)})", (document.id, *row))

        insert("documents", [(document.title, document.text)])
        for m in document.mentions:
            start, end = places.sentence_span(m.start, m.end)
            place = (places.section(m.start), zone_of(m), document.text[start:end], start)
            insert("mentions", [(m.id, m.label, m.text, m.start, m.end, m.score, thing_of.get(m.id), *place)])
            insert("mention_links", ((m.id, link.source, link.id, link.url) for link in m.links))
        insert("mention_relations", ((r.type, r.head, r.tail, r.score) for r in document.relations))
        for key, thing in things.items():
            entry = next((f"{link.source}:{link.id}" for link in thing.links), None)
            insert("card_things", [(key, thing.role, thing.name, entry, len(thing.mentions), thing.score)])
            for role, found in thing.details.items():
                insert("card_details", ((key, role, m.id, m.text, m.start, m.end) for m in found))

    def finish(self) -> None:
        self._connection.commit()
        self._connection.executescript(_INDEXES)
