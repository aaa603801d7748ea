-- Follows the log. The limits of each deleted stream that had any, as JSON, until a stream takes its name.
CREATE TABLE kept_limits (
    name   TEXT PRIMARY KEY,
    limits TEXT NOT NULL
);
