-- +goose Up

-- Times are Unix milliseconds unless named otherwise, and days are UTC days.
-- Text may hold any bytes. docs/storage.md describes the blobs.

CREATE TABLE clusters (
    id        INTEGER PRIMARY KEY,
    name      TEXT NOT NULL UNIQUE,
    latest_ns INTEGER NOT NULL DEFAULT 0 -- the cycle that was saved last
) STRICT;

-- One row, of what retention must remember across a restart.
CREATE TABLE upkeep (
    maintained       INTEGER NOT NULL DEFAULT 0, -- the hour that the clock showed last
    doubt_until      INTEGER NOT NULL DEFAULT 0, -- the clock has leapt, and is not believed before this
    detail_from      INTEGER NOT NULL DEFAULT 0, -- the size cap has dropped detail from before this
    five_minute_from INTEGER NOT NULL DEFAULT 0  -- the same, of five-minute rollups
) STRICT;
INSERT INTO upkeep DEFAULT VALUES;

-- A row for each part, so that writing the ledger does not rewrite the memory.
CREATE TABLE checkpoints (
    cluster_id INTEGER NOT NULL,
    part       TEXT NOT NULL CHECK (part IN ('ledger', 'memory')),
    data       BLOB,
    PRIMARY KEY (cluster_id, part)
) STRICT;

-- The recent cycles, so that none is counted twice.
CREATE TABLE cycles (
    cluster_id INTEGER NOT NULL,
    at_ns      INTEGER NOT NULL,
    PRIMARY KEY (cluster_id, at_ns)
) STRICT, WITHOUT ROWID;

-- Whatever has series. Blobs refer to the id, so it is never used again.
CREATE TABLE entities (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    cluster_id INTEGER NOT NULL,
    kind       TEXT NOT NULL CHECK (kind IN ('cluster', 'group', 'topic')),
    name       TEXT NOT NULL,
    topic_id   TEXT NOT NULL,
    replaced   INTEGER NOT NULL DEFAULT 0, -- another topic has taken the name
    last_day   INTEGER NOT NULL,
    UNIQUE (cluster_id, kind, name, topic_id)
) STRICT;

-- Samples that are not sealed yet: a row for each cycle and shard of entities.
CREATE TABLE ticks (
    id         INTEGER PRIMARY KEY,
    cluster_id INTEGER NOT NULL,
    at         INTEGER NOT NULL,
    shard      INTEGER NOT NULL,
    data       BLOB NOT NULL,
    partitions BLOB NOT NULL, -- last, so that a read of data stops short of it
    minute     INTEGER AS (at / 60000)
) STRICT;
-- By the time first, a chart would seek each tick. By the shard first, a cycle would
-- write a page for each.
CREATE INDEX ticks_by_minute ON ticks (cluster_id, minute, shard, at);

-- Sealed samples. An hour has more rows if ticks came after it was sealed.
CREATE TABLE detail (
    id         INTEGER PRIMARY KEY,
    cluster_id INTEGER NOT NULL,
    entity_id  INTEGER NOT NULL,
    hour       INTEGER NOT NULL,
    data       BLOB NOT NULL,
    partitions BLOB NOT NULL
) STRICT;
CREATE INDEX detail_by_entity ON detail (cluster_id, entity_id, hour);
CREATE INDEX detail_by_age ON detail (cluster_id, hour);

CREATE TABLE rollups (
    id         INTEGER PRIMARY KEY,
    cluster_id INTEGER NOT NULL,
    entity_id  INTEGER NOT NULL,
    step       INTEGER NOT NULL, -- five minutes or an hour
    day        INTEGER NOT NULL,
    data       BLOB NOT NULL,
    UNIQUE (cluster_id, entity_id, step, day)
) STRICT;
CREATE INDEX rollups_by_age ON rollups (cluster_id, step, day);

-- A row for each stay of a member in a group.
CREATE TABLE memberships (
    id          INTEGER PRIMARY KEY,
    cluster_id  INTEGER NOT NULL,
    group_name  TEXT NOT NULL,
    name        TEXT NOT NULL,
    member_id   TEXT NOT NULL,
    instance_id TEXT NOT NULL,
    client_id   TEXT NOT NULL,
    host        TEXT NOT NULL,
    since       INTEGER NOT NULL,
    ended       INTEGER,
    -- Labels from the member's metrics during the stay; empty if there were none.
    pod            TEXT NOT NULL DEFAULT '',
    namespace      TEXT NOT NULL DEFAULT '',
    zone           TEXT NOT NULL DEFAULT '',
    shared_address INTEGER NOT NULL DEFAULT 0 -- host seemed to be a gateway's
) STRICT;
CREATE INDEX memberships_by_end ON memberships (cluster_id, ended);

CREATE TABLE events (
    cluster_id INTEGER NOT NULL,
    id         TEXT NOT NULL,
    kind       TEXT NOT NULL,
    since      INTEGER NOT NULL,
    ended      INTEGER NOT NULL,
    group_name TEXT NOT NULL,
    topic      TEXT NOT NULL,
    summary    TEXT NOT NULL,
    search     BLOB NOT NULL, -- summary, group and topic in one case
    body       TEXT NOT NULL, -- the rest, as JSON
    PRIMARY KEY (cluster_id, id)
) STRICT;
CREATE INDEX events_by_end ON events (cluster_id, ended, since);
CREATE INDEX events_by_onset ON events (cluster_id, since, ended);
CREATE INDEX events_by_group ON events (cluster_id, group_name, ended) WHERE group_name <> '';
-- The whole cluster's events are under the empty topic.
CREATE INDEX events_by_topic ON events (cluster_id, topic, ended, group_name) WHERE topic <> '' OR group_name = '';

CREATE TABLE findings (
    cluster_id INTEGER NOT NULL,
    id         TEXT NOT NULL,
    cause      TEXT NOT NULL,
    verdict    TEXT NOT NULL,
    severity   INTEGER NOT NULL,
    since      INTEGER NOT NULL,
    ended      INTEGER,
    title      TEXT NOT NULL,
    summary    TEXT NOT NULL,
    search     BLOB NOT NULL, -- title and summary in one case
    body       TEXT NOT NULL, -- the rest, as JSON
    PRIMARY KEY (cluster_id, id)
) STRICT;
CREATE INDEX findings_by_end ON findings (cluster_id, ended, since);
CREATE INDEX findings_by_onset ON findings (cluster_id, since, ended);

CREATE TABLE finding_groups (
    cluster_id INTEGER NOT NULL,
    finding_id TEXT NOT NULL,
    position   INTEGER NOT NULL,
    group_name TEXT NOT NULL,
    PRIMARY KEY (cluster_id, finding_id, position),
    FOREIGN KEY (cluster_id, finding_id) REFERENCES findings ON DELETE CASCADE
) STRICT, WITHOUT ROWID;
CREATE INDEX finding_groups_by_name ON finding_groups (cluster_id, group_name);

-- Expired detail that a finding still needs.
CREATE TABLE evidence (
    id         INTEGER PRIMARY KEY,
    cluster_id INTEGER NOT NULL,
    finding_id TEXT NOT NULL,
    group_name TEXT NOT NULL,
    hour       INTEGER NOT NULL,
    data       BLOB NOT NULL,
    FOREIGN KEY (cluster_id, finding_id) REFERENCES findings ON DELETE CASCADE
) STRICT;
CREATE INDEX evidence_by_finding ON evidence (cluster_id, finding_id, group_name, hour);

CREATE TABLE routes (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    cluster_id INTEGER NOT NULL,
    kind       TEXT NOT NULL,
    group_name TEXT NOT NULL,
    topic      TEXT NOT NULL,
    from_zone  TEXT NOT NULL, -- empty where unknown
    to_zone    TEXT NOT NULL,
    team       TEXT NOT NULL,
    link       TEXT NOT NULL, -- why a fetch left its zone; empty if it did not, or unknown
    also       INTEGER NOT NULL, -- other broken links, a bit each
    unchecked  INTEGER NOT NULL, -- links that could not be seen
    evidence   INTEGER NOT NULL, -- 0 unknown, 1 inferred, 2 measured
    last_day   INTEGER NOT NULL,
    UNIQUE (cluster_id, kind, group_name, topic, from_zone, to_zone, team, link, also, unchecked, evidence)
) STRICT;

-- The traffic of an hour that is still being counted.
CREATE TABLE open_cost (
    cluster_id INTEGER NOT NULL,
    hour       INTEGER NOT NULL,
    data       BLOB NOT NULL,
    PRIMARY KEY (cluster_id, hour)
) STRICT;

-- Every byte is here twice: in its hour, and in its day. A blob holds all routes,
-- because a row for each would have a year's bill read millions.
CREATE TABLE cost (
    cluster_id INTEGER NOT NULL,
    step       INTEGER NOT NULL, -- an hour or a day
    start      INTEGER NOT NULL,
    data       BLOB NOT NULL,
    PRIMARY KEY (cluster_id, step, start)
) STRICT;

-- All routes of cost together, and how long they were watched.
CREATE TABLE cost_totals (
    cluster_id      INTEGER NOT NULL,
    step            INTEGER NOT NULL,
    start           INTEGER NOT NULL,
    observed_ns     INTEGER NOT NULL,
    bytes           INTEGER NOT NULL,
    cross_zone      INTEGER NOT NULL,
    cross_zone_low  INTEGER NOT NULL,
    cross_zone_high INTEGER NOT NULL,
    unsized         INTEGER NOT NULL,
    PRIMARY KEY (cluster_id, step, start)
) STRICT, WITHOUT ROWID;
