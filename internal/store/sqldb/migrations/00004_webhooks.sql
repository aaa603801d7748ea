-- A webhook's settings and progress. Its events stay in the log, or in the outbox.
CREATE TABLE webhooks (
    name         TEXT PRIMARY KEY,
    url          TEXT NOT NULL,
    stream       TEXT NOT NULL,
    events       TEXT NOT NULL, -- patterns, separated by spaces; either this or the stream is empty
    stream_id    BIGINT NOT NULL,
    batch_size   INTEGER NOT NULL,
    secret       TEXT NOT NULL,
    created_ms   BIGINT NOT NULL,
    read_cursor  TEXT NOT NULL,
    batch_id     TEXT NOT NULL, -- empty, as is batch_end, unless a batch is under way
    batch_end    TEXT NOT NULL,
    delivered    BIGINT NOT NULL,
    delivered_ms BIGINT NOT NULL,
    failures     INTEGER NOT NULL,
    last_error   TEXT NOT NULL,
    retry_ms     BIGINT NOT NULL,
    stopped      BOOLEAN NOT NULL
);

-- Events that are published with a transaction, for webhooks to send.
CREATE TABLE outbox (
    seq   ROWKEY,
    kind  TEXT NOT NULL,
    at_ms BIGINT NOT NULL,
    data  TEXT NOT NULL -- a JSON object
);

-- One row: the highest number removed for its age, and the highest given out.
CREATE TABLE outbox_extent (
    removed_seq BIGINT NOT NULL,
    last_seq    BIGINT NOT NULL
);
INSERT INTO outbox_extent VALUES (0, 0);
