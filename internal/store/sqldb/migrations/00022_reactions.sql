-- The index of reactions. Its tables are those of 00014_segments.sql, but nothing in it is archived.
CREATE TABLE reaction_segment_serial (
    serial  BIGINT NOT NULL,
    listing BYTEA
);
INSERT INTO reaction_segment_serial VALUES (0, NULL);

CREATE TABLE reaction_segments (
    id        ROWKEY,
    state     INTEGER NOT NULL,
    born      BIGINT NOT NULL,
    directory BIGINT NOT NULL
);

CREATE TABLE reaction_segment_marks (
    id      ROWKEY,
    segment BIGINT NOT NULL,
    whole   INTEGER NOT NULL,
    data    BYTEA NOT NULL
);
CREATE INDEX reaction_segment_marks_by_segment ON reaction_segment_marks (segment);

CREATE TABLE reaction_segment_pages (
    id      ROWKEY,
    segment BIGINT NOT NULL,
    data    BYTEA NOT NULL
);
CREATE INDEX reaction_segment_pages_by_segment ON reaction_segment_pages (segment);

CREATE TABLE reaction_segment_blocks (
    id          ROWKEY,
    archive_key BIGINT,
    file        TEXT NOT NULL,
    data        BYTEA NOT NULL
);

-- Erased users of whom the index may still hold a trace, and how often each one's erasure has been asked for.
CREATE TABLE reaction_erasures (
    user_id  TEXT PRIMARY KEY,
    requests BIGINT NOT NULL
);

-- One row: when undone reactions were last purged.
CREATE TABLE reaction_purges (
    purged_ms BIGINT NOT NULL
);
INSERT INTO reaction_purges VALUES (0);
