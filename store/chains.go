package store

import (
	"cmp"
	"database/sql"
	"time"

	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/store/internal/sample"
	"github.com/rackpulse/rackpulse/store/internal/series"
	"github.com/rackpulse/rackpulse/store/internal/txn"
)

// defaultInterval is used for a cycle that has no interval.
const defaultInterval = 10 * time.Second

// intervalOf returns how long after c the next cycle is due. A cycle that overruns its interval
// delays the next, which must not show as a gap.
func intervalOf(c *insight.Cluster) time.Duration {
	return max(cmp.Or(c.Interval, defaultInterval), c.Took)
}

// saveSamples adds a cycle to its cluster's open chain.
func saveSamples(t *txn.Tx, cache *writeCache, sampler *sample.Sampler, c *insight.Cluster) {
	chain := cache.chain.begin(t, cache.cluster, c.At.UnixMilli(), intervalOf(c).Milliseconds())
	cache.chain = chain

	chain.Entity(cache.entityID(t, sample.ClusterKind, "", "")).Set(series.MainPart, sampler.Cluster(c))
	for i := range c.Topics {
		topic := &c.Topics[i]
		chain.Entity(cache.entityID(t, sample.TopicKind, topic.Name, topic.ID)).Set(series.MainPart, sampler.Topic(topic))
	}
	chain.groups.Add(&chain.ChainWriter, sampler, c, func(name string) int64 { return cache.entityID(t, sample.GroupKind, name, "") })
	chain.finish(t)
}

// openChain is a row of chains to which cycles may be added.
type openChain struct {
	id int64
	series.ChainWriter
	groups sample.Groups
}

// begin starts a cycle, and returns its chain. That is a new one if c is nil or cannot take the cycle.
func (c *openChain) begin(t *txn.Tx, cluster, at, interval int64) *openChain {
	if c == nil || !c.Takes(at) {
		c = new(openChain)
		t.Get(`INSERT INTO chains (cluster_id, hour, data) VALUES (?, ?, x'') RETURNING id`, args{cluster, series.Floor(at, series.Hour)}, &c.id)
	}
	c.Begin(at, interval)
	return c
}

// finish writes the cycle.
func (c *openChain) finish(t *txn.Tx) {
	c.Finish(func(p series.Place, blobs series.Blobs) {
		t.Exec(`INSERT INTO changes (chain_id, cycle, shard, block, data, partitions) VALUES (?, ?, ?, ?, ?, ?)`,
			c.id, c.Len()-1, p.Shard, p.Block, blobs[series.MainPart], blobs[series.PartitionPart])
	})
	t.Exec(`UPDATE chains SET data = ? WHERE id = ?`, c.Encode(), c.id)
}

// storedChain is a row of chains.
type storedChain struct {
	id, hour int64
	sealed   series.Place // the last place that is sealed
	series.Chain
}

// readChains returns a cluster's chains of the hours in [from, before), oldest first.
func readChains(t *txn.Tx, cluster, from, before int64) (chains []*storedChain) {
	var c storedChain
	var blob sql.RawBytes
	for range t.Rows(`SELECT id, hour, sealed_shard, sealed_block, data FROM chains WHERE cluster_id = ? AND hour >= ? AND hour < ? ORDER BY hour, id`,
		args{cluster, from, before}, &c.id, &c.hour, &c.sealed.Shard, &c.sealed.Block, &blob) {
		c.Chain = series.DecodeChain(blob)
		chains = append(chains, new(c))
	}
	return chains
}

func (c *storedChain) isSealed(p series.Place) bool { return p.Compare(c.sealed) <= 0 }

// changesOfShard selects the changes of chain ?1, which has ?2 cycles, in shard ?3 and from cycle ?4. It seeks
// the index batch by batch, as a range scan would pass over every shard.
const changesOfShard = `(
	WITH RECURSIVE batches (batch) AS (SELECT ?4 / 8 UNION ALL SELECT batch + 1 FROM batches WHERE (batch + 1) * 8 < ?2)
	SELECT batch FROM batches) CROSS JOIN changes USING (batch) WHERE chain_id = ?1 AND shard = ?3 AND cycle >= ?4`

// unsealedBlocks returns the places of a shard, up to a block, that may have changes to read.
func (c *storedChain) unsealedBlocks(t *txn.Tx, shard, last int64) (places []series.Place) {
	if last > 0 {
		t.Get(`SELECT coalesce(max(block), 0) FROM `+changesOfShard, args{c.id, c.Len(), shard, 0}, &last)
	}
	for block := range last + 1 {
		if p := (series.Place{Shard: shard, Block: block}); !c.isSealed(p) {
			places = append(places, p)
		}
	}
	return places
}

// appendRows appends the changes of a place from one cycle on, in the order of their cycles.
func (c *storedChain) appendRows(t *txn.Tx, rows []series.Changes, p series.Place, from int, keep series.Filter) []series.Changes {
	var nth int64
	var blobs series.Blobs
	for range t.Rows(`SELECT cycle, `+blobsFor(keep)+` FROM `+changesOfShard+` AND block = ?5`,
		args{c.id, c.Len(), p.Shard, from, p.Block}, &nth, &blobs[series.MainPart], &blobs[series.PartitionPart]) {
		rows = append(rows, series.OpenChanges(int(nth), blobs))
	}
	return rows
}
