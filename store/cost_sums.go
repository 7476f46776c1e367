package store

import (
	"slices"
	"sync"

	"github.com/rackpulse/rackpulse/store/internal/tally"
)

// closedSums keeps at most so many sums, of so many bytes in all.
const maxSums, maxSumBytes = 16, 16 << 20

// closedSums keeps the latest sums of closed cost, since a range that ends now covers
// the same closed buckets for an hour. It is safe for concurrent use.
type closedSums struct {
	mu   sync.Mutex
	kept []closedSum // the one used last is first
}

// closedKey cannot go stale: whatever is added to a bucket, or expires, changes the
// total, which each reader takes from its own snapshot.
type closedKey struct {
	cluster int64
	span    costSpan
	total   costTotal
}

type closedSum struct {
	key closedKey
	sum *tally.Tally
}

// get returns nil for a sum that is not kept.
func (c *closedSums) get(key closedKey) *tally.Tally {
	c.mu.Lock()
	defer c.mu.Unlock()
	i := slices.IndexFunc(c.kept, func(s closedSum) bool { return s.key == key })
	if i < 0 {
		return nil
	}
	found := c.kept[i]
	c.kept = slices.Insert(slices.Delete(c.kept, i, i+1), 0, found)
	return found.sum
}

func (c *closedSums) put(key closedKey, sum *tally.Tally) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.kept = slices.DeleteFunc(c.kept, func(s closedSum) bool { return s.key.cluster == key.cluster && s.key.span == key.span })
	c.kept = slices.Insert(c.kept, 0, closedSum{key, sum})
	bytes := 0
	for i, s := range c.kept {
		if bytes += s.sum.Size(); i == maxSums || bytes > maxSumBytes {
			c.kept = slices.Delete(c.kept, i, len(c.kept))
			return
		}
	}
}
