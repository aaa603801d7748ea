-- What a rule's names stood for when it was added: see stream.Bindings. Most rules have none.
ALTER TABLE rules ADD COLUMN bindings TEXT NOT NULL DEFAULT '';
ALTER TABLE backfill_rules ADD COLUMN bindings TEXT NOT NULL DEFAULT '';

-- A list holds from the log position that is its id until removed. Replacing it makes another row. A shared list's
-- stream_id is 0. items and terms are as of changed, the position of its last edit.
CREATE TABLE lists (
    id        ROWKEY,
    removed   BIGINT,
    stream_id BIGINT NOT NULL,
    name      TEXT NOT NULL,
    changed   BIGINT NOT NULL,
    items     BIGINT NOT NULL,
    terms     BIGINT NOT NULL
);
CREATE INDEX lists_by_name ON lists (stream_id, name);

-- The items that a list was made with, in the order of their bytes, a line each. A page never changes.
CREATE TABLE list_pages (
    list_id   BIGINT NOT NULL,
    last_item BYTEA NOT NULL,
    items     BYTEA NOT NULL,
    PRIMARY KEY (list_id, last_item)
);

-- From added until removed, the item is in the list just if it is not in the pages.
CREATE TABLE list_edits (
    list_id BIGINT NOT NULL,
    item    BYTEA NOT NULL,
    added   BIGINT NOT NULL,
    removed BIGINT,
    PRIMARY KEY (list_id, item, added)
) /*sqlite WITHOUT ROWID*/;
CREATE INDEX list_edits_removed ON list_edits (removed) WHERE removed IS NOT NULL;
