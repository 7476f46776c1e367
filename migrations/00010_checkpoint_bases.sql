-- +goose Up

-- The part of the analysis state that seldom changes. The parts in checkpoints leave it out.
CREATE TABLE checkpoint_bases (
    cluster_id INTEGER PRIMARY KEY,
    data       BLOB NOT NULL
) STRICT;
