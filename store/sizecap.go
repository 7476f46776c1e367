package store

import (
	"context"
	"fmt"

	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/store/internal/series"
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
	err := s.inSteps(ctx, func(t txn) (more bool, err error) {
		var size, free int64
		var shrinks bool // auto_vacuum may have been turned off by hand
		_, err = t.get(`SELECT page_count * page_size, freelist_count * page_size, auto_vacuum > 0
			FROM pragma_page_count, pragma_page_size, pragma_freelist_count, pragma_auto_vacuum`, nil, &size, &free, &shrinks)
		over = size-free > limit
		if err != nil || size <= limit {
			return false, err
		}
		if over {
			if dropped, err := s.dropOldest(t); dropped || err != nil {
				return dropped, err
			}
		}
		return shrinks && free > 0, t.each(fmt.Sprintf(`PRAGMA incremental_vacuum(%d)`, vacuumStep), nil, func() {})
	})
	if err == nil && over {
		return fmt.Errorf("cost, reports, findings and this hour's samples alone take over %s; "+
			"raise retention.database_bytes, or shorten their retention", human.Bytes(float64(limit)))
	}
	return err
}

// dropOldest deletes a batch of the oldest detail of any cluster, or else of the
// finest rollups. It reports whether there was any.
func (s *Store) dropOldest(t txn) (bool, error) {
	var cluster, start int64
	oldest := func(query string, values ...any) (bool, error) {
		return t.get(`SELECT id, (`+query+`) AS start FROM clusters c WHERE start IS NOT NULL ORDER BY start LIMIT 1`,
			values, &cluster, &start)
	}

	found, err := oldest(`SELECT min(hour) FROM detail WHERE cluster_id = c.id`)
	if err != nil {
		return false, err
	}
	if found {
		if err := t.exec(`UPDATE upkeep SET detail_from = ?`, start+series.Hour); err != nil {
			return false, err
		}
		return s.expireDetail(t, cluster, start+series.Hour)
	}

	for _, step := range []int64{series.FiveMinutes, series.Hour} {
		found, err := oldest(`SELECT min(day) FROM rollups WHERE cluster_id = c.id AND step = ?`, step)
		if err != nil {
			return false, err
		}
		if !found {
			continue
		}
		if _, err := rollupRule(step, start+series.Day).apply(t, cluster); err != nil {
			return false, err
		}
		return true, t.exec(`UPDATE upkeep SET five_minute_from = max(five_minute_from, ?)`, start+series.Day)
	}
	return false, nil
}
