-- +goose Up

-- How near to a limit every group came: a row for each timer and span of time.
CREATE TABLE timers (
    id         INTEGER PRIMARY KEY,
    cluster_id INTEGER NOT NULL,
    step       INTEGER NOT NULL, -- the length of the span
    timer      INTEGER NOT NULL, -- 0 for heartbeats, 1 for polls
    start      INTEGER NOT NULL,
    since      INTEGER NOT NULL, -- the first cycle in the span
    until      INTEGER NOT NULL, -- when the cycle after its last was due
    data       BLOB NOT NULL,
    UNIQUE (cluster_id, step, timer, start)
) STRICT;

-- Members that reached a limit.
CREATE TABLE evictions (
    id         INTEGER PRIMARY KEY,
    cluster_id INTEGER NOT NULL,
    at         INTEGER NOT NULL,
    timer      INTEGER NOT NULL,
    group_name TEXT NOT NULL,
    member     TEXT NOT NULL,
    body       TEXT NOT NULL,
    UNIQUE (cluster_id, at, timer, group_name, member)
) STRICT;
