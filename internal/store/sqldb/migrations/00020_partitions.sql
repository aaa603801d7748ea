-- Each database applies the log by itself, so no transaction spans two.
ALTER TABLE installation DROP COLUMN last_commit;

-- How many transactions have applied the log here, and in a cluster what the last one made stale. An owner that takes
-- over announces that again, in case its predecessor did not.
ALTER TABLE log_checkpoint ADD COLUMN commits BIGINT NOT NULL DEFAULT 0;
ALTER TABLE log_checkpoint ADD COLUMN invalidations BYTEA;

-- A partition keeps only the marks of its own posts. This says, for each, how many others came just before it.
ALTER TABLE recent_marks ADD COLUMN gaps BYTEA;

-- A file from before the posts were last divided may hold those of other partitions too.
ALTER TABLE archive_files ADD COLUMN shared INTEGER NOT NULL DEFAULT 0;

-- These are dense already or short-lived, so PostgreSQL need not try to compress them, or cut a page into chunks.
/*postgres
ALTER TABLE segment_blocks ALTER COLUMN data SET STORAGE EXTERNAL;
ALTER TABLE segment_pages ALTER COLUMN data SET STORAGE EXTERNAL;
ALTER TABLE segment_pages SET (toast_tuple_target = 8160);
ALTER TABLE log_checkpoint ALTER COLUMN invalidations SET STORAGE EXTERNAL;
ALTER TABLE recent_marks ALTER COLUMN marks SET STORAGE EXTERNAL;
*/
