package admin

import "maps"

// decodeCache holds what was decoded from the bytes that members sent, which seldom change
// and which many members share. The zero value is empty.
type decodeCache[T any] struct {
	entries map[string]*decoded[T]
}

type decoded[T any] struct {
	value T
	used  bool // since the last sweep
}

func (c *decodeCache[T]) get(encoded []byte, decode func([]byte) T) T {
	entry := c.entries[string(encoded)]
	if entry == nil {
		if c.entries == nil {
			c.entries = map[string]*decoded[T]{}
		}
		entry = &decoded[T]{value: decode(encoded)}
		c.entries[string(encoded)] = entry
	}
	entry.used = true
	return entry.value
}

// sweep drops the entries that were not used since it was last called.
func (c *decodeCache[T]) sweep() {
	maps.DeleteFunc(c.entries, func(_ string, entry *decoded[T]) bool {
		unused := !entry.used
		entry.used = false
		return unused
	})
}
