-- The sort key up to which each user has read their notifications.
CREATE TABLE notification_markers (
    user_id  TEXT PRIMARY KEY,
    read_key BIGINT NOT NULL
) /*sqlite WITHOUT ROWID*/;

-- Notifications of follows, requests and approvals are read from these. An imported relation is in neither.
CREATE INDEX relations_made ON relations (target, kind, origin, since) WHERE origin = 1;
CREATE INDEX relations_approved ON relations (owner, kind, origin, since) WHERE origin = 2;
