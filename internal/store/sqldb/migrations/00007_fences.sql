-- Which run of a duty, on whichever node of a cluster, may write for it.
CREATE TABLE fences (
    duty   TEXT PRIMARY KEY,
    holder TEXT NOT NULL
);
