-- The migrations of data that the server has run by name, since SQL alone cannot do them.
CREATE TABLE upgrades (
    name TEXT PRIMARY KEY
);

-- Only the feeds that have been declared or emptied. floor_key is the key of the event that last emptied one, or 0.
CREATE TABLE feeds (
    name      TEXT PRIMARY KEY,
    private   INTEGER NOT NULL,
    floor_key BIGINT NOT NULL
) /*sqlite WITHOUT ROWID*/;

-- Posts that were taken out of a feed. With a repost_id, only that repost of the post was.
CREATE TABLE feed_removals (
    post_id   TEXT NOT NULL,
    feed      TEXT NOT NULL,
    repost_id TEXT NOT NULL,
    PRIMARY KEY (post_id, feed, repost_id)
) /*sqlite WITHOUT ROWID*/;

-- Who held each handle, in lower case, from one key until before another. user_id is empty once that user is erased.
CREATE TABLE handles (
    handle    TEXT NOT NULL,
    since_key BIGINT NOT NULL,
    until_key BIGINT NOT NULL,
    user_id   TEXT NOT NULL,
    PRIMARY KEY (handle, since_key)
) /*sqlite WITHOUT ROWID*/;
CREATE INDEX handles_by_user ON handles (user_id);

-- Follows that were made during a block, either way, would open followers-only posts when it ends.
DELETE FROM relations WHERE (owner, kind, target) IN (
    SELECT f.owner, f.kind, f.target FROM relations b
    JOIN relations f ON f.owner = b.owner AND f.kind = 1 AND f.target = b.target
    WHERE b.kind = 3 AND f.since > b.since
    UNION ALL
    SELECT f.owner, f.kind, f.target FROM relations b
    JOIN relations f ON f.owner = SUBSTR(b.target, 2) AND f.kind = 1 AND f.target = 'u' || b.owner
    WHERE b.kind = 3 AND f.since > b.since
);
