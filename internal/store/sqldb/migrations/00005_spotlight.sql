-- Times are Unix milliseconds, and zero means never.

-- One row. Every change to the spotlight starts by taking the next number here, so changes take turns on any node.
CREATE TABLE spotlight (
    last_number BIGINT NOT NULL,
    settings    TEXT NOT NULL
);
INSERT INTO spotlight VALUES (0, '{}');

CREATE TABLE places (
    id         TEXT PRIMARY KEY,
    country    TEXT NOT NULL,
    name       TEXT NOT NULL,
    lat        DOUBLE PRECISION NOT NULL,
    lon        DOUBLE PRECISION NOT NULL,
    population BIGINT NOT NULL
);
CREATE INDEX places_by_country ON places (country, population);

CREATE TABLE spotlight_countries (
    code     TEXT PRIMARY KEY,
    settings TEXT NOT NULL
);

CREATE TABLE spotlight_members (
    user_id TEXT PRIMARY KEY,
    member  BYTEA NOT NULL
) /*sqlite WITHOUT ROWID*/;

-- The moderation queue. A photo that an entry is waiting for has the urgency 0, and any other 1.
CREATE TABLE spotlight_reviews (
    user_id  TEXT NOT NULL,
    photo_id TEXT NOT NULL,
    url      TEXT NOT NULL,
    urgency  INTEGER NOT NULL,
    since_ms BIGINT NOT NULL,
    PRIMARY KEY (user_id, photo_id)
) /*sqlite WITHOUT ROWID*/;
CREATE INDEX spotlight_reviews_in_order ON spotlight_reviews (urgency, since_ms);

-- Members who have been hidden or erased, until their entries have been ended.
CREATE TABLE spotlight_notices (
    user_id TEXT PRIMARY KEY,
    reason  TEXT NOT NULL
);

-- Ended entries stay, so that a reference is never taken twice. face is the entry as a view shows it.
CREATE TABLE spotlight_entries (
    number     ROWKEY,
    id         TEXT NOT NULL UNIQUE,
    reference  TEXT NOT NULL UNIQUE,
    user_id    TEXT NOT NULL,
    country    TEXT NOT NULL,
    category   TEXT NOT NULL,
    photo_id   TEXT NOT NULL,
    face       BYTEA NOT NULL,
    state      TEXT NOT NULL,
    end_reason TEXT NOT NULL,
    created_ms BIGINT NOT NULL,
    started_ms BIGINT NOT NULL,
    expires_ms BIGINT NOT NULL,
    showing_ms BIGINT NOT NULL, -- since when it has been showing
    shown_ms   BIGINT NOT NULL, -- for how long it had been before that
    views      BIGINT NOT NULL
);
CREATE INDEX spotlight_entries_by_user ON spotlight_entries (user_id, number);
CREATE INDEX spotlight_entries_by_expiry ON spotlight_entries (expires_ms) WHERE state <> 'ended';

CREATE TABLE spotlight_blocks (
    number     ROWKEY,
    country    TEXT NOT NULL,
    audience   TEXT NOT NULL,
    district   TEXT NOT NULL,
    shifted_ms BIGINT NOT NULL,
    due_ms     BIGINT NOT NULL,
    UNIQUE (country, audience, district)
);
CREATE INDEX spotlight_blocks_due ON spotlight_blocks (due_ms) WHERE due_ms > 0;

-- An entry's place in a block: waiting, showing or resting. home marks the blocks of its member's nearest district.
CREATE TABLE spotlight_turns (
    block      BIGINT NOT NULL,
    entry      BIGINT NOT NULL,
    home       BOOLEAN NOT NULL,
    state      TEXT NOT NULL,
    turn       BIGINT NOT NULL,
    entered_ms BIGINT NOT NULL,
    PRIMARY KEY (entry, block)
) /*sqlite WITHOUT ROWID*/;
CREATE INDEX spotlight_turns_in_order ON spotlight_turns (block, state, turn);

CREATE TABLE spotlight_invitations (
    id         TEXT PRIMARY KEY,
    user_id    TEXT NOT NULL,
    expires_ms BIGINT NOT NULL
);
CREATE INDEX spotlight_invitations_by_user ON spotlight_invitations (user_id);
CREATE INDEX spotlight_invitations_by_expiry ON spotlight_invitations (expires_ms);
-- The blocks in which an invitation reserves a place.
CREATE TABLE spotlight_holds (
    invitation TEXT NOT NULL,
    block      BIGINT NOT NULL,
    PRIMARY KEY (invitation, block)
) /*sqlite WITHOUT ROWID*/;
CREATE INDEX spotlight_holds_by_block ON spotlight_holds (block);
