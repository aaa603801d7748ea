-- A row for each projection of the log. The first run of a projection adds its own.
CREATE TABLE projections (
    name            TEXT PRIMARY KEY,
    -- NULL while it is at log_checkpoint, as nearly all always are. One that has failed stays behind at its own position.
    log_position    BIGINT,
    -- A new projection is filled from what was stored up to this key. Zero once that is done.
    backfill_until  BIGINT NOT NULL,
    backfill_cursor BYTEA NOT NULL
);
