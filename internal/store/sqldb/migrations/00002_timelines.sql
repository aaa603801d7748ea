-- Each feed's keys: of its posts, and of its filings.
CREATE TABLE entries (
    feed      TEXT NOT NULL,
    entry_key BIGINT NOT NULL,
    PRIMARY KEY (feed, entry_key)
) /*sqlite WITHOUT ROWID*/;

-- Posts that a stream has filed under a feed.
CREATE TABLE filings (
    filing_key ROWKEY,
    post_id    TEXT NOT NULL,
    feed       TEXT NOT NULL,
    UNIQUE (post_id, feed)
);

-- The entries that stand for a post without being its own: reposts and filings. The repost's columns are empty for a plain filing.
CREATE TABLE shares (
    post_id       TEXT NOT NULL,
    feed          TEXT NOT NULL,
    entry_key     BIGINT NOT NULL,
    repost_id     TEXT NOT NULL,
    repost_header BYTEA NOT NULL,
    PRIMARY KEY (post_id, feed, entry_key)
) /*sqlite WITHOUT ROWID*/;

-- Follows, mutes and blocks. The target is a feed; since is the key of the event that began the relation.
CREATE TABLE relations (
    owner   TEXT NOT NULL,
    kind    INTEGER NOT NULL,
    target  TEXT NOT NULL,
    options INTEGER NOT NULL,
    since   BIGINT NOT NULL,
    PRIMARY KEY (owner, kind, target)
) /*sqlite WITHOUT ROWID*/;
CREATE INDEX relations_by_target ON relations (target, kind, since);

CREATE TABLE profiles (
    user_id TEXT PRIMARY KEY,
    profile BYTEA NOT NULL
);

-- Users whose posts have yet to be removed from everywhere.
CREATE TABLE erasures (
    user_id TEXT PRIMARY KEY
);

-- A file that is not live is being written, or has been replaced. The next round of upkeep deletes it.
CREATE TABLE archive_files (
    name TEXT PRIMARY KEY,
    live INTEGER NOT NULL
);
CREATE TABLE archive_blocks (
    id    ROWKEY,
    file  TEXT NOT NULL,
    start BIGINT NOT NULL,
    size  BIGINT NOT NULL
);
CREATE INDEX archive_blocks_by_file ON archive_blocks (file);
-- Whose words each file holds, even of posts that have since been edited or deleted.
CREATE TABLE archive_authors (
    author TEXT NOT NULL,
    file   TEXT NOT NULL,
    PRIMARY KEY (author, file)
) /*sqlite WITHOUT ROWID*/;
CREATE INDEX archive_authors_by_file ON archive_authors (file);

-- One row: what user tokens are signed with.
CREATE TABLE token_secret (
    id     ROWKEY,
    secret BYTEA NOT NULL
);
CREATE TABLE feed_secrets (
    feed TEXT PRIMARY KEY,
    hash BYTEA NOT NULL
);
