package store

import (
	"slices"

	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/store/internal/lru"
	"github.com/rackpulse/rackpulse/store/internal/series"
	"github.com/rackpulse/rackpulse/store/internal/txn"
)

const changeCacheBytes = 8 << 20

// changeCache holds the changes that charts have read, without those of partitions. A place has
// a row on another page for each cycle, and a team's overview reads a dozen places. A chain is
// only ever added to, so nothing here can go stale.
type changeCache struct {
	lru.Cache[changesKey, cachedChanges]
}

type changesKey struct {
	chain, start int64 // the id of a deleted chain is used again
	place        series.Place
}

type cachedChanges struct {
	rows   []series.Changes
	cycles int // of the chain, when they were read
}

// mainRows returns the changes of a place, which may go on past the end of that snapshot of the chain.
func (c *changeCache) mainRows(t *txn.Tx, chain *storedChain, place series.Place) []series.Changes {
	if chain.Len() == 0 {
		return nil
	}
	key := changesKey{chain.id, chain.Start(), place}
	cached, _ := c.Get(key)
	if cached.cycles >= chain.Len() {
		return cached.rows
	}
	rows := chain.appendRows(t, slices.Clip(cached.rows), place, cached.cycles, series.Only([]history.Metric{}))
	if t.Err() == nil {
		c.Put(key, cachedChanges{rows, chain.Len()}, series.SizeOf(rows))
	}
	return rows
}
