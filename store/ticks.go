package store

import (
	"cmp"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/store/internal/sample"
	"github.com/rackpulse/rackpulse/store/internal/series"
	"github.com/rackpulse/rackpulse/store/internal/txn"
)

const (
	// shardSize is the number of entities in a row of ticks. With one row per cluster, a
	// group's chart would read every group; one row per entity would slow Save.
	// It is part of the format.
	shardSize = 16
	// defaultInterval is used for a cycle that has no interval.
	defaultInterval = 10 * time.Second
)

// tickEncoder writes a cycle's samples, and keeps its buffers for the next.
type tickEncoder struct {
	sampler  sample.Sampler
	row      series.TickWriter
	subjects []subject
}

// subject is an entity with its index in the cycle's list of that kind.
type subject struct {
	id    int64
	kind  sample.Kind
	index int
}

func (e *tickEncoder) save(t *txn.Tx, cache *writeCache, c *insight.Cluster) {
	e.listSubjects(t, cache, c)
	// A cycle that overruns its interval delays the next, which must not show as a gap.
	interval := max(cmp.Or(c.Interval, defaultInterval), c.Took).Milliseconds()
	for rest := e.subjects; len(rest) > 0; {
		shard := rest[0].id / shardSize
		e.row.Reset(interval)
		for ; len(rest) > 0 && rest[0].id/shardSize == shard; rest = rest[1:] {
			e.row.Add(rest[0].id, e.samples(c, rest[0]))
		}
		insertTicks(t, cache.cluster, c.At.UnixMilli(), shard, e.row.Finish())
	}
}

func insertTicks(t *txn.Tx, cluster, at, shard int64, blocks []series.Blobs) {
	for block, b := range blocks {
		t.Exec(`INSERT INTO ticks (cluster_id, at, shard, block, data, partitions) VALUES (?, ?, ?, ?, ?, ?)`,
			cluster, at, shard, block, b.Main, b.Partitions)
	}
}

// listSubjects fills e.subjects, in the order of their ids.
func (e *tickEncoder) listSubjects(t *txn.Tx, cache *writeCache, c *insight.Cluster) {
	e.subjects = e.subjects[:0]
	add := func(kind sample.Kind, index int, name, topicID string) {
		e.subjects = append(e.subjects, subject{cache.entityID(t, kind, name, topicID), kind, index})
	}
	add(sample.ClusterKind, 0, "", "")
	for i := range c.Topics {
		add(sample.TopicKind, i, c.Topics[i].Name, c.Topics[i].ID)
	}
	for i := range c.Groups {
		add(sample.GroupKind, i, c.Groups[i].Name, "")
	}
	slices.SortFunc(e.subjects, func(a, b subject) int { return cmp.Compare(a.id, b.id) })
}

func (e *tickEncoder) samples(c *insight.Cluster, of subject) *series.Samples {
	switch of.kind {
	case sample.GroupKind:
		return e.sampler.Group(&c.Groups[of.index])
	case sample.TopicKind:
		return e.sampler.Topic(&c.Topics[of.index])
	default:
		return e.sampler.Cluster(c)
	}
}

// ticksOfShard selects cluster ?1's ticks in [?2, ?3) of shard ?4 and blocks ?5 to ?6. Those of one block
// are in time order. It seeks the index minute by minute, as a range scan would pass over every shard.
const ticksOfShard = `(
	WITH RECURSIVE minutes (minute) AS (
		SELECT min(minute) FROM ticks WHERE cluster_id = ?1 AND minute BETWEEN ?2 / 60000 AND ?3 / 60000
		UNION ALL
		SELECT (SELECT min(minute) FROM ticks WHERE cluster_id = ?1 AND minute > minutes.minute AND minute <= ?3 / 60000)
		FROM minutes WHERE minute IS NOT NULL
	)
	SELECT minute FROM minutes) CROSS JOIN ticks USING (minute)
	WHERE cluster_id = ?1 AND shard = ?4 AND block BETWEEN ?5 AND ?6 AND at >= ?2 AND at < ?3`
