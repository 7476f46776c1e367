-- +goose Up

-- These name their cluster, as one that has never been read has no id, yet alerts.
-- Their other columns repeat parts of body, for queries by hand.
CREATE TABLE alerts (
    position INTEGER PRIMARY KEY,
    cluster  TEXT NOT NULL,
    title    TEXT NOT NULL,
    fired    INTEGER, -- null while pending
    resolved INTEGER, -- null while open
    body     TEXT NOT NULL -- the whole alert, as JSON
) STRICT;

CREATE TABLE alert_silences (
    position INTEGER PRIMARY KEY,
    cluster  TEXT NOT NULL,
    who      TEXT NOT NULL,
    why      TEXT NOT NULL,
    until    INTEGER NOT NULL,
    body     TEXT NOT NULL -- the whole silence, as JSON
) STRICT;

-- A row for each piece of news and channel, in the order of sending.
CREATE TABLE alert_outbox (
    id       INTEGER PRIMARY KEY,
    channel  TEXT NOT NULL, -- its name; never its address
    outcome  TEXT NOT NULL, -- queued, sent or failed
    attempts INTEGER NOT NULL,
    tried    INTEGER,
    due      INTEGER, -- of the next attempt, after one that failed
    failure  TEXT NOT NULL,
    notice   TEXT NOT NULL -- as JSON
) STRICT;
