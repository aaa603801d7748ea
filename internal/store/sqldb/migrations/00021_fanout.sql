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

-- Changes to the spotlight lock a country, and no longer share a row. An invitation belongs to the country of its holds.
ALTER TABLE spotlight DROP COLUMN last_number;
ALTER TABLE spotlight_invitations ADD COLUMN country TEXT NOT NULL DEFAULT '';
UPDATE spotlight_invitations SET country = COALESCE((
    SELECT MIN(b.country) FROM spotlight_holds h JOIN spotlight_blocks b ON b.number = h.block
    WHERE h.invitation = spotlight_invitations.id
), '');
