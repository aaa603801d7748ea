-- What a stream's current rules add up to. A stream gets its row at the next change to its rules.
CREATE TABLE stream_sizes (
    stream_id ROWKEY,
    rules     BIGINT NOT NULL,
    terms     BIGINT NOT NULL
);

-- What each stream used on each day, which counts from 1970 in UTC. Stream 0 has the work of all streams.
CREATE TABLE stream_usage (
    stream_id  BIGINT NOT NULL,
    day        BIGINT NOT NULL,
    matches    BIGINT NOT NULL DEFAULT 0,
    left_out   BIGINT NOT NULL DEFAULT 0,
    deliveries BIGINT NOT NULL DEFAULT 0,
    work       BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (stream_id, day)
) /*sqlite WITHOUT ROWID*/;
CREATE INDEX stream_usage_by_day ON stream_usage (day);

-- The log position up to which the counts in each journal of matches are in stream_usage.
CREATE TABLE usage_checkpoints (
    journal         TEXT PRIMARY KEY,
    counted_through BIGINT NOT NULL
);

-- The log position up to which a stream has lost its matches, for filling its share of the retention.
CREATE TABLE stream_floors (
    stream_id    ROWKEY,
    lost_through BIGINT NOT NULL
);
