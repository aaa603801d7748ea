-- Backfills that are yet to finish. Each id is the log position of its request.
CREATE TABLE backfills (
    id          ROWKEY,
    stream_id   BIGINT NOT NULL,
    since_key   BIGINT NOT NULL,
    until_key   BIGINT NOT NULL,
    payer       TEXT NOT NULL,
    step        BIGINT NOT NULL DEFAULT 0,
    through_key BIGINT NOT NULL,
    posts       BIGINT NOT NULL DEFAULT 0,
    paused      TEXT NOT NULL DEFAULT ''
);
CREATE INDEX backfills_by_stream ON backfills (stream_id, id);

-- The rules of those backfills. A rule leaves when it is deleted or gets another value.
CREATE TABLE backfill_rules (
    stream_id   BIGINT NOT NULL,
    rule_id     TEXT NOT NULL,
    backfill_id BIGINT NOT NULL,
    value       TEXT NOT NULL,
    PRIMARY KEY (stream_id, rule_id)
);
CREATE INDEX backfill_rules_by_backfill ON backfill_rules (backfill_id);
