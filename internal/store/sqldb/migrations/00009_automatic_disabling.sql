-- Set if the account was disabled for the share of its comments that are spam, and not by an operator. Undoing a
-- verdict can then enable it again.
ALTER TABLE relay_accounts ADD COLUMN automatic INTEGER NOT NULL DEFAULT 0;
