-- Times are Unix milliseconds, and zero means never. Columns named record, settings and grants hold JSON.

ALTER TABLE api_keys ADD COLUMN grants TEXT NOT NULL DEFAULT '{}';

-- Follows the log. An owner is never an identity itself.
CREATE TABLE identities (
    author_id         TEXT PRIMARY KEY,
    user_id           TEXT NOT NULL,
    provider          TEXT NOT NULL,
    subject           TEXT NOT NULL,
    name              TEXT NOT NULL,
    hidden_with_owner INTEGER NOT NULL,
    since             BIGINT NOT NULL
);
CREATE INDEX identities_by_user ON identities (user_id, since);

CREATE TABLE providers (
    name     TEXT PRIMARY KEY,
    settings TEXT NOT NULL
);

-- Sessions of the account pages and one-time links to them, each under its secret's hash.
CREATE TABLE tickets (
    hash       BYTEA PRIMARY KEY,
    record     TEXT NOT NULL,
    expires_ms BIGINT NOT NULL
);
CREATE INDEX tickets_by_expiry ON tickets (expires_ms);

-- One row. The secret keys the made-up addresses of commenters.
CREATE TABLE relay (
    settings         TEXT NOT NULL,
    secret           TEXT NOT NULL,
    examples_changed BIGINT NOT NULL
);
INSERT INTO relay VALUES ('{}', '', 0);

-- Ids sort by time. All but the record is derived from it, to be searched.
CREATE TABLE comments (
    id        TEXT PRIMARY KEY,
    digest    TEXT NOT NULL UNIQUE,
    text_hash TEXT NOT NULL,
    key_id    TEXT NOT NULL,
    author    TEXT NOT NULL,
    account   TEXT NOT NULL,
    host      TEXT NOT NULL,
    state     TEXT NOT NULL,
    due_ms    BIGINT NOT NULL,
    lease_ms  BIGINT NOT NULL,
    unsettled INTEGER NOT NULL,
    record    TEXT NOT NULL
);
CREATE INDEX comments_by_text ON comments (text_hash, id);
CREATE INDEX comments_by_key ON comments (key_id, id);
CREATE INDEX comments_by_author ON comments (author, id);
CREATE INDEX comments_by_account ON comments (account, id);
CREATE INDEX comments_by_state ON comments (state, id);
CREATE INDEX comments_due ON comments (due_ms) WHERE due_ms > 0;
CREATE INDEX comments_due_by_host ON comments (host, due_ms) WHERE due_ms > 0;
CREATE INDEX comments_unsettled ON comments (id) WHERE unsettled = 1;

CREATE TABLE comment_reports (
    comment_id TEXT NOT NULL,
    reporter   TEXT NOT NULL,
    PRIMARY KEY (comment_id, reporter)
);
CREATE INDEX comment_reports_by_reporter ON comment_reports (reporter);

-- Comments whose ids are below forgiven no longer count against an account.
CREATE TABLE relay_accounts (
    user_id     TEXT PRIMARY KEY,
    disabled_ms BIGINT NOT NULL,
    forgiven    TEXT NOT NULL
);

CREATE TABLE quotas (
    subject    TEXT PRIMARY KEY,
    started_ms BIGINT NOT NULL,
    used       BIGINT NOT NULL
);
CREATE INDEX quotas_by_start ON quotas (started_ms);

CREATE TABLE sites (
    name     TEXT PRIMARY KEY,
    host     TEXT NOT NULL,
    path     TEXT NOT NULL,
    settings TEXT NOT NULL,
    UNIQUE (host, path)
);

-- The author is empty for an example from a file.
CREATE TABLE spam_examples (
    text_hash TEXT PRIMARY KEY,
    text      TEXT NOT NULL,
    spam      INTEGER NOT NULL,
    author    TEXT NOT NULL,
    added     BIGINT NOT NULL
);
CREATE INDEX spam_examples_by_author ON spam_examples (author) WHERE author <> '';
CREATE INDEX spam_examples_by_age ON spam_examples (spam, added);
