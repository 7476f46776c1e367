package store

import (
	"testing"
	"time"
)

func TestOneFailureDoesNotStopOtherMaintenance(t *testing.T) {
	f := newFixture(t, Retention{})
	for _, name := range []string{"main", "other"} {
		c := cycle(midnight, time.Minute, 1)
		c.Name = name
		f.save(c)
	}
	f.sql(`CREATE TRIGGER damage BEFORE INSERT ON detail WHEN new.cluster_id = 1 BEGIN SELECT raise(ABORT, 'malformed'); END`)
	if err := f.Maintain(t.Context(), midnight.Add(3*day)); err == nil {
		t.Error("no error")
	}
	equal(t, "unsealed cycles", f.number(`SELECT count(*) FROM chains`), 1)
	equal(t, "rows that are due to expire", f.number(`SELECT count(*) FROM cycles`), 0)
}
