-- +goose Up

-- The samples of a group's members and partitions are divided among rows, numbered by block,
-- so that the size of a row has a bound. Block 0 also has the series without a key.
-- A tick from before this has block -1, and is divided before it is sealed.
ALTER TABLE ticks ADD COLUMN block INTEGER NOT NULL DEFAULT -1;
DROP INDEX ticks_by_minute;
CREATE INDEX ticks_by_minute ON ticks (cluster_id, minute, shard, block, at);

ALTER TABLE detail ADD COLUMN block INTEGER NOT NULL DEFAULT 0;
DROP INDEX detail_by_entity;
CREATE INDEX detail_by_entity ON detail (cluster_id, entity_id, block, hour);
