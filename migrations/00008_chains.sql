-- +goose Up

-- Samples that are not sealed yet are now stored as changes. Nothing is added to ticks any more.

-- Consecutive cycles within an hour. The first stores every sample, and the others what changed.
CREATE TABLE chains (
    id           INTEGER PRIMARY KEY,
    cluster_id   INTEGER NOT NULL,
    hour         INTEGER NOT NULL,
    -- The changes up to this shard and block are sealed, and wait to be deleted.
    sealed_shard INTEGER NOT NULL DEFAULT -1,
    sealed_block INTEGER NOT NULL DEFAULT -1,
    data         BLOB NOT NULL
) STRICT;

-- A row for each cycle, shard of entities and block in which a sample changed.
CREATE TABLE changes (
    id         INTEGER PRIMARY KEY,
    chain_id   INTEGER NOT NULL,
    cycle      INTEGER NOT NULL, -- from 0
    shard      INTEGER NOT NULL,
    block      INTEGER NOT NULL,
    data       BLOB NOT NULL,
    partitions BLOB NOT NULL, -- last, so that a read of data stops short of it
    batch      INTEGER AS (cycle / 8)
) STRICT;
-- By the cycle first, a chart would seek each row. By the shard first, a cycle would
-- write a page for each.
CREATE INDEX changes_by_batch ON changes (chain_id, batch, shard, block, cycle);

-- The series of a group's members and partitions are divided into blocks, so that the size of
-- a row has a bound. Block 0 also has the series without a key.
ALTER TABLE detail ADD COLUMN block INTEGER NOT NULL DEFAULT 0;
DROP INDEX detail_by_entity;
CREATE INDEX detail_by_entity ON detail (cluster_id, entity_id, block, hour);
