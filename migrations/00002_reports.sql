-- +goose Up

-- A row for each revision of a week. It never changes.
CREATE TABLE reports (
    id         INTEGER PRIMARY KEY,
    cluster_id INTEGER NOT NULL,
    first_day  TEXT NOT NULL, -- as 2026-12-14, in time_zone
    last_day   TEXT NOT NULL,
    time_zone  TEXT NOT NULL,
    since      INTEGER NOT NULL,
    ended      INTEGER NOT NULL,
    revision   INTEGER NOT NULL CHECK (revision > 0),
    reason     TEXT NOT NULL,
    made_at    INTEGER NOT NULL,
    cost_cents INTEGER, -- null where unknown
    currency   TEXT NOT NULL,
    observed   REAL NOT NULL, -- the share of the week, 0 to 1
    withheld   TEXT NOT NULL, -- why it is not sent; empty if it is
    body       TEXT NOT NULL, -- the whole report, as JSON
    UNIQUE (cluster_id, first_day, revision)
) STRICT;

CREATE TABLE report_deliveries (
    report_id INTEGER NOT NULL REFERENCES reports ON DELETE CASCADE,
    channel   TEXT NOT NULL,
    state     TEXT NOT NULL,
    attempts  INTEGER NOT NULL,
    at        INTEGER NOT NULL, -- of the latest attempt
    failure   TEXT NOT NULL,
    PRIMARY KEY (report_id, channel)
) STRICT, WITHOUT ROWID;
