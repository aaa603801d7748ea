-- The settings hold secrets, which must be sent as they are and so cannot be hashed.
CREATE TABLE sources (
    name       TEXT PRIMARY KEY,
    settings   BYTEA NOT NULL,
    progress   BYTEA NOT NULL,
    created_ms BIGINT NOT NULL
);

-- Names by which a network will refer to a post or a follow later, and what it has hidden.
CREATE TABLE aliases (
    name       BYTEA PRIMARY KEY,
    target     TEXT NOT NULL,
    expires_ms BIGINT
) /*sqlite WITHOUT ROWID*/;
CREATE INDEX aliases_by_expiry ON aliases (expires_ms) WHERE expires_ms IS NOT NULL;

-- Posts that are stored for a time. They are never archived.
CREATE TABLE expiries (
    post_key   ROWKEY,
    expires_ms BIGINT NOT NULL
);
CREATE INDEX expiries_by_time ON expiries (expires_ms);
