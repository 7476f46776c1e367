package store

import (
	"slices"
	"sync"

	"github.com/rackpulse/rackpulse/store/internal/tally"
)

// The limits of a sumCache: its entries, and their total size in bytes.
const maxSums, maxSumBytes = 16, 16 << 20

// sumCache is an LRU cache of sums of closed cost buckets. A range that ends now covers
// the same closed buckets for an hour. It is safe for concurrent use.
type sumCache struct {
	mu      sync.Mutex
	entries []cachedSum // most recently used first
}

// sumKey cannot go stale: any addition to a bucket, or its expiry, changes the total,
// which each reader computes from its own snapshot.
type sumKey struct {
	cluster int64
	span    costSpan
	total   costTotal
}

type cachedSum struct {
	key sumKey
	sum *tally.Tally
}

// get returns nil for a sum that is not cached.
func (c *sumCache) get(key sumKey) *tally.Tally {
	c.mu.Lock()
	defer c.mu.Unlock()
	i := slices.IndexFunc(c.entries, func(s cachedSum) bool { return s.key == key })
	if i < 0 {
		return nil
	}
	found := c.entries[i]
	c.entries = slices.Insert(slices.Delete(c.entries, i, i+1), 0, found)
	return found.sum
}

func (c *sumCache) put(key sumKey, sum *tally.Tally) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries = slices.DeleteFunc(c.entries, func(s cachedSum) bool { return s.key.cluster == key.cluster && s.key.span == key.span })
	c.entries = slices.Insert(c.entries, 0, cachedSum{key, sum})
	bytes := 0
	for i, s := range c.entries {
		bytes += s.sum.Size()
		if i == maxSums || bytes > maxSumBytes {
			c.entries = slices.Delete(c.entries, i, len(c.entries))
			return
		}
	}
}
