-- Package auth upgrades the grants of a row whose version is lower than its own.
ALTER TABLE api_keys ADD COLUMN version INTEGER NOT NULL DEFAULT 1;

-- The key on which the secret depends, if a customer made it.
ALTER TABLE feed_secrets ADD COLUMN key_id TEXT NOT NULL DEFAULT '';
