-- The users whom lists of follows leave out, and relation_counts with them. A migration in Go fills it.
CREATE TABLE hidden_users (
    user_id TEXT PRIMARY KEY
) /*sqlite WITHOUT ROWID*/;
