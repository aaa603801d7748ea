-- Each process keeps in memory who blocks anyone, and must find them without reading every follow.
CREATE INDEX relations_blockers ON relations (owner) WHERE kind = 3;

-- The expressions that lists can be ranked by.
CREATE TABLE rankings (
    name          TEXT PRIMARY KEY,
    score         TEXT NOT NULL,
    damps_authors INTEGER NOT NULL
);
