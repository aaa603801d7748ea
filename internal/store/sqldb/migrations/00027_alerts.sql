-- Matches that a stream left out as copies of a post that it had delivered.
ALTER TABLE stream_usage ADD COLUMN duplicates BIGINT NOT NULL DEFAULT 0;

-- What streams remember of the posts that they delivered. Each row is a run of memos, copied from a journal of matches.
CREATE TABLE stream_memos (
    stream_id   BIGINT NOT NULL,
    last_number BIGINT NOT NULL,
    memos       BYTEA NOT NULL,
    PRIMARY KEY (stream_id, last_number)
);

-- JSON: the ids of a feed's pinned posts, and its name on Bluesky.
ALTER TABLE feeds ADD COLUMN pinned TEXT NOT NULL DEFAULT '[]';
ALTER TABLE feeds ADD COLUMN bluesky TEXT NOT NULL DEFAULT 'null';

ALTER TABLE webhooks ADD COLUMN format TEXT NOT NULL DEFAULT 'json';
ALTER TABLE webhooks ADD COLUMN interval_seconds INTEGER NOT NULL DEFAULT 0;
