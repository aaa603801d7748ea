-- Follows the log. The streams that a tied key has deleted, whose usage goes to the next stream with that name.
CREATE TABLE kept_usage (
    name      TEXT PRIMARY KEY,
    stream_id BIGINT NOT NULL
);
