-- In a cluster, the batches of this database's transactions that the fan-out may not have delivered yet. Those up to
-- the position "delivered" were deleted when the row was written.
CREATE TABLE fanout_outbox (
    position  ROWKEY,
    delivered BIGINT NOT NULL,
    batch     BYTEA NOT NULL
);

-- With the owner in the index, PostgreSQL finds a feed's followers without visiting a page of the table for each.
DROP INDEX relations_by_target;
CREATE INDEX relations_by_target ON relations (target, kind, since, owner);
