package store

import (
	"bytes"
	"database/sql"
	"testing"
	"time"
)

func TestOverlappingReadersDoNotGrowTheWALForever(t *testing.T) {
	t.Parallel()
	f := newFixture(t, Retention{})
	// Each reader starts before the last one ends.
	var reader *sql.Tx
	nextReader := func() {
		next, err := f.readers.BeginTx(t.Context(), nil)
		f.ok(err)
		f.ok(next.QueryRowContext(t.Context(), `SELECT count(*) FROM clusters`).Scan(new(int)))
		if reader != nil {
			f.ok(reader.Rollback())
		}
		reader = next
	}
	for i := range byte(9) {
		nextReader()
		f.ok(f.SaveMemory(t.Context(), "main", bytes.Repeat([]byte{i}, walLimit/8)))
	}
	if walSize(f.Store.path) <= walLimit {
		t.Fatalf("the readers did not make the WAL grow: it has %d bytes", walSize(f.Store.path))
	}

	maintained := make(chan error, 1)
	for tries := 0; walSize(f.Store.path) > walLimit; tries++ {
		if tries == 30 {
			t.Fatalf("the WAL still has %d bytes", walSize(f.Store.path))
		}
		go func() { maintained <- f.Maintain(t.Context(), midnight) }()
		for len(maintained) == 0 {
			nextReader()
			time.Sleep(time.Millisecond) // the length of a read
		}
		f.ok(<-maintained)
	}
	f.ok(reader.Rollback())
}
