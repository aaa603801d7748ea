-- A list that began as a draft holds only from since. Until it is published, since and removed are past every position.
ALTER TABLE lists ADD COLUMN since BIGINT NOT NULL DEFAULT 0;
