-- How a follow or a request came about. Those from before count as imported, and notify nobody.
ALTER TABLE relations ADD COLUMN origin INTEGER NOT NULL DEFAULT 0;

-- The follows in force to and from each feed. A migration in Go fills it, since it must know which database has whom.
CREATE TABLE relation_counts (
    feed      TEXT PRIMARY KEY,
    followers BIGINT NOT NULL,
    following BIGINT NOT NULL
) /*sqlite WITHOUT ROWID*/;

-- A user's tokens are valid only if they were made in this generation.
CREATE TABLE token_revocations (
    user_id    TEXT PRIMARY KEY,
    generation BIGINT NOT NULL
);

-- Any user's token may post to such a feed.
ALTER TABLE feeds ADD COLUMN writable INTEGER NOT NULL DEFAULT 0;
