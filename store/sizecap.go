package store

import (
	"context"
	"fmt"

	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/store/internal/series"
	"github.com/rackpulse/rackpulse/store/internal/txn"
)

// vacuumStep is the number of pages that one transaction returns to the file system.
const vacuumStep = 1000

// capSize drops series until the file fits its cap, and shrinks the file.
func (s *Store) capSize(ctx context.Context) error {
	limit := s.retention.DatabaseBytes
	if limit == 0 {
		return nil
	}
	var over bool
	err := s.inSteps(ctx, func(t *txn.Tx) (more bool) {
		var size, free int64
		var shrinks bool // auto_vacuum may have been turned off by hand
		t.Get(`SELECT page_count * page_size, freelist_count * page_size, auto_vacuum > 0
			FROM pragma_page_count, pragma_page_size, pragma_freelist_count, pragma_auto_vacuum`, nil, &size, &free, &shrinks)
		over = size-free > limit
		if size <= limit {
			return false
		}
		if over && s.dropOldest(t) {
			return true
		}
		for range t.Rows(fmt.Sprintf(`PRAGMA incremental_vacuum(%d)`, vacuumStep), nil) {
			// SQLite frees one page for each row that is read.
		}
		return shrinks && free > 0
	})
	if err == nil && over {
		return fmt.Errorf("cost, reports, findings and this hour's samples alone take over %s; "+
			"raise retention.database_bytes, or shorten their retention", human.Bytes(float64(limit)))
	}
	return err
}

// dropOldest deletes a batch of the oldest detail of any cluster, or else of the
// finest rollups. It reports whether there was any.
func (s *Store) dropOldest(t *txn.Tx) bool {
	var cluster, start int64
	findOldest := func(query string, values ...any) bool {
		return t.Get(`SELECT id, (`+query+`) AS start FROM clusters c WHERE start IS NOT NULL ORDER BY start LIMIT 1`,
			values, &cluster, &start)
	}

	if findOldest(`SELECT min(hour) FROM detail WHERE cluster_id = c.id`) {
		t.Exec(`UPDATE upkeep SET detail_from = ?`, start+series.Hour)
		return s.expireDetail(t, cluster, start+series.Hour)
	}
	for _, step := range []int64{series.FiveMinutes, series.Hour} {
		if findOldest(`SELECT min(day) FROM rollups WHERE cluster_id = c.id AND step = ?`, step) {
			rollupRule(step, start+series.Day).apply(t, cluster)
			if step == series.Hour {
				t.Exec(`DELETE FROM timers WHERE cluster_id = ? AND start < ?`, cluster, start+series.Day)
			}
			t.Exec(`UPDATE upkeep SET five_minute_from = max(five_minute_from, ?)`, start+series.Day)
			return true
		}
	}
	return false
}
