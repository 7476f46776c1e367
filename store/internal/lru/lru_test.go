package lru

import "testing"

func TestCacheIsBoundedAndKeepsWhatIsInUse(t *testing.T) {
	for bytes, want := range map[int]int{1: maxEntries, 300: 3, 1001: 0} {
		cache := Cache[int, int]{MaxBytes: 1000}
		for key := range 2 * maxEntries {
			cache.Put(key, key, bytes)
			cache.Put(key, key+1, bytes)
			cache.Get(0)
		}
		if value, found := cache.Get(0); len(cache.entries) != want || found != (want > 0) || found && value != 1 {
			t.Errorf("values of %d bytes: %d are kept, want %d; the one in use is %d, %t", bytes, len(cache.entries), want, value, found)
		}
	}
}
