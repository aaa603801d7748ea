-- One row in each PostgreSQL database: which of whose databases it is. The first is number 0.
CREATE TABLE installation (
    id          TEXT NOT NULL,
    number      INTEGER NOT NULL,
    -- The last transaction that spanned the databases. It is the same in all, once that has been settled.
    last_commit TEXT NOT NULL,
    -- In the first: the log that the data was moved from, until a node uses it, and the unfinished command that keeps nodes from starting.
    origin      TEXT NOT NULL,
    unfinished  TEXT NOT NULL
);

-- In the first: the number of the database that holds each logical shard.
CREATE TABLE shard_map (
    shard  ROWKEY,
    number INTEGER NOT NULL
);
