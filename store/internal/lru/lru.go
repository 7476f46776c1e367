// Package lru has a small cache that is limited by the size of its values.
package lru

import (
	"slices"
	"sync"
)

// maxEntries keeps the search for a key short.
const maxEntries = 256

// Cache drops the values that were used least recently. It is safe for concurrent use.
type Cache[K comparable, V any] struct {
	MaxBytes int

	mu      sync.Mutex
	entries []entry[K, V] // most recently used first
}

type entry[K comparable, V any] struct {
	key   K
	value V
	bytes int
}

// Get returns the value of a key, which must not be changed.
func (c *Cache[K, V]) Get(key K) (value V, found bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	i := slices.IndexFunc(c.entries, func(e entry[K, V]) bool { return e.key == key })
	if i < 0 {
		return value, false
	}
	e := c.entries[i]
	c.entries = slices.Insert(slices.Delete(c.entries, i, i+1), 0, e)
	return e.value, true
}

// Put sets the value of a key, unless that alone is over the limit.
func (c *Cache[K, V]) Put(key K, value V, bytes int) {
	if bytes > c.MaxBytes {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries = slices.DeleteFunc(c.entries, func(e entry[K, V]) bool { return e.key == key })
	c.entries = slices.Insert(c.entries, 0, entry[K, V]{key, value, bytes})
	total := 0
	for i, e := range c.entries {
		total += e.bytes
		if i == maxEntries || total > c.MaxBytes {
			c.entries = slices.Delete(c.entries, i, len(c.entries))
			return
		}
	}
}
