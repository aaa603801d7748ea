-- A webhook's settings and progress. Its events stay in the log.
CREATE TABLE webhooks (
    name         TEXT PRIMARY KEY,
    url          TEXT NOT NULL,
    stream       TEXT NOT NULL,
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
