-- What other networks have said of a user or a post, beside hiding and deleting. Every node keeps these in memory.
CREATE TABLE network_marks (
    subject TEXT NOT NULL,
    kind    INTEGER NOT NULL,
    value   BIGINT NOT NULL,
    PRIMARY KEY (subject, kind)
) /*sqlite WITHOUT ROWID*/;
