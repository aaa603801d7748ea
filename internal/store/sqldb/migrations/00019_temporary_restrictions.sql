-- A restriction from a source that does not store its posts for good has a time, from which it is dropped if nothing
-- needs it.
ALTER TABLE restrictions ADD COLUMN expires_ms BIGINT;
CREATE INDEX restrictions_by_expiry ON restrictions (expires_ms) WHERE expires_ms IS NOT NULL;
