-- The segment store. Its rows all take their ids from one counter, whose row is also the lock on the manifest.
-- Its listing says, under a checksum, which live segments and rows of marks there should be.
CREATE TABLE segment_serial (
    serial  BIGINT NOT NULL,
    listing BYTEA
);
INSERT INTO segment_serial VALUES (0, NULL);

-- The manifest. A segment is being built (0), live (1) or retired (2). Its directory is a page that lists the others.
CREATE TABLE segments (
    id        ROWKEY,
    state     INTEGER NOT NULL,
    born      BIGINT NOT NULL,
    directory BIGINT NOT NULL
);

-- Which documents of a segment have been deleted or otherwise marked since. A whole row replaces the earlier ones.
CREATE TABLE segment_marks (
    id      ROWKEY,
    segment BIGINT NOT NULL,
    whole   INTEGER NOT NULL,
    data    BYTEA NOT NULL
);
CREATE INDEX segment_marks_by_segment ON segment_marks (segment);

-- Pages of terms, of documents' keys, of filters and of directories.
CREATE TABLE segment_pages (
    id      ROWKEY,
    segment BIGINT NOT NULL,
    data    BYTEA NOT NULL
);
CREATE INDEX segment_pages_by_segment ON segment_pages (segment);

-- Compressed posts. archive_key is the newest key of a block that is yet to be archived, and file is set once it is.
CREATE TABLE segment_blocks (
    id          ROWKEY,
    archive_key BIGINT,
    file        TEXT NOT NULL,
    data        BYTEA NOT NULL
);
CREATE INDEX segment_blocks_to_archive ON segment_blocks (archive_key) WHERE archive_key IS NOT NULL;
CREATE INDEX segment_blocks_by_file ON segment_blocks (file) WHERE file <> '';

-- A dirty file holds text that must leave the disk, and is to be rewritten. Any that exists already may.
ALTER TABLE archive_files ADD COLUMN size BIGINT NOT NULL DEFAULT 0;
ALTER TABLE archive_files ADD COLUMN dirty INTEGER NOT NULL DEFAULT 0;
UPDATE archive_files SET dirty = 1,
    size = COALESCE((SELECT MAX(b.start + b.size) FROM archive_blocks b WHERE b.file = archive_files.name), 0);

-- From here on archive_authors lists only whose text a dirty file holds.

-- A user who is erased again while the first erasure is under way needs a second.
ALTER TABLE erasures ADD COLUMN requests BIGINT NOT NULL DEFAULT 1;

-- One row: when deleted text was last purged from the database, and from the archive.
CREATE TABLE purges (
    database_ms BIGINT NOT NULL,
    archive_ms  BIGINT NOT NULL
);
INSERT INTO purges VALUES (0, 0);

-- The tables posts, bodies, entries, filings, shares, expiries and archive_blocks are from before
-- segments. A server empties them into segments when it starts, and nothing writes them again.
