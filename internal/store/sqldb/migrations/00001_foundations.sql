-- Written for PostgreSQL and SQLite alike. Text between /*sqlite and */ is for
-- SQLite only, and ROWKEY is a 64-bit primary key that orders the table.

-- One row: how far into the log all the tables below have got.
CREATE TABLE log_checkpoint (
    epoch        TEXT NOT NULL,
    log_position BIGINT NOT NULL,
    last_key     BIGINT NOT NULL
);
INSERT INTO log_checkpoint VALUES ('', 0, 0);

CREATE TABLE api_keys (
    id         TEXT PRIMARY KEY,
    hash       BYTEA NOT NULL UNIQUE,
    name       TEXT NOT NULL,
    scopes     TEXT NOT NULL, -- separated by spaces, as are the streams
    streams    TEXT NOT NULL,
    created_ms BIGINT NOT NULL
);

-- A post's text is in bodies until it moves to a block of the archive. A table of its own then frees whole pages.
CREATE TABLE posts (
    post_key ROWKEY,
    id       TEXT NOT NULL UNIQUE,
    shard    INTEGER NOT NULL,
    version  INTEGER NOT NULL,
    header   BYTEA NOT NULL,
    block    BIGINT
);
CREATE TABLE bodies (
    post_key ROWKEY,
    body     BYTEA NOT NULL
);

-- Posts and users that not everyone may see, and the tombstones of deleted ones, which stay for good.
CREATE TABLE restrictions (
    post_id TEXT PRIMARY KEY,
    flags   INTEGER NOT NULL
) /*sqlite WITHOUT ROWID*/;

-- The sequencer's window. A row holds the marks of one transaction; total counts all marks up to its last.
CREATE TABLE recent_marks (
    total ROWKEY,
    marks BYTEA NOT NULL
);

-- A row of streams or of rules holds from the log position added until removed,
-- so that a matcher which is behind the database can load its own moment.
CREATE TABLE streams (
    added    ROWKEY,
    removed  BIGINT,
    id       BIGINT NOT NULL,
    name     TEXT NOT NULL,
    settings TEXT NOT NULL,
    created_ms BIGINT NOT NULL
);
CREATE UNIQUE INDEX streams_by_name ON streams (name) WHERE removed IS NULL;
CREATE INDEX streams_by_id ON streams (id);
CREATE INDEX streams_removed ON streams (removed) WHERE removed IS NOT NULL;

CREATE TABLE rules (
    stream_id BIGINT NOT NULL,
    id        TEXT NOT NULL,
    added     BIGINT NOT NULL,
    removed   BIGINT,
    value     TEXT NOT NULL,
    tag       TEXT NOT NULL,
    PRIMARY KEY (stream_id, id, added)
) /*sqlite WITHOUT ROWID*/;
CREATE INDEX rules_removed ON rules (removed) WHERE removed IS NOT NULL;
