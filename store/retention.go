package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/rackpulse/rackpulse/store/internal/series"
	"github.com/rackpulse/rackpulse/store/internal/txn"
)

// Retention says how long history is kept, at least. A zero field takes its default.
type Retention struct {
	Detail     time.Duration // every sample; 48 hours
	FiveMinute time.Duration // five-minute rollups; 30 days
	HourlyCost time.Duration // 35 days
	Findings   time.Duration // with their evidence, and events and membership; 90 days after they end
	LongTerm   time.Duration // hourly rollups and daily cost; 400 days
	// EvidenceBytes caps the detail that is kept for findings; 128 MiB. One finding
	// takes a sixteenth of it at most.
	EvidenceBytes int64
	// DatabaseBytes caps the file, and evidence at an eighth of that; no cap. Series
	// are dropped early to meet it, and nothing else is.
	DatabaseBytes int64
}

func (r Retention) withDefaults() (Retention, error) {
	if min(r.Detail, r.FiveMinute, r.HourlyCost, r.Findings, r.LongTerm) < 0 || min(r.EvidenceBytes, r.DatabaseBytes) < 0 {
		return r, errors.New("retention must not be negative")
	}
	const day = 24 * time.Hour
	return Retention{
		Detail:        cmp.Or(r.Detail, 2*day),
		FiveMinute:    cmp.Or(r.FiveMinute, 30*day),
		HourlyCost:    cmp.Or(r.HourlyCost, 35*day),
		Findings:      cmp.Or(r.Findings, 90*day),
		LongTerm:      cmp.Or(r.LongTerm, 400*day),
		EvidenceBytes: min(cmp.Or(r.EvidenceBytes, 128<<20), cmp.Or(r.DatabaseBytes/8, math.MaxInt64)),
		DatabaseBytes: r.DatabaseBytes,
	}, nil
}

// retentionRule deletes a cluster's rows that match "<where> < before". So where ends
// with a time column. key lists the columns that identify a row.
type retentionRule struct {
	table, key, where string
	before            int64
	batch             int // rows per transaction
}

// Batch sizes, for tables with small rows and with large ones.
const smallRowBatch, largeRowBatch = 2000, 100

func ofStep(length int64, column string) string {
	return fmt.Sprintf("step = %d AND %s", length, column)
}

func rollupRule(step, before int64) retentionRule {
	return retentionRule{"rollups", "id", ofStep(step, "day"), before, largeRowBatch}
}

// rules returns the rules for all but detail, in the order to apply them.
func (r Retention) rules(now int64) []retentionRule {
	long := cutoff(now, r.LongTerm, series.Day)
	hourlyCost := cutoff(now, r.HourlyCost, series.Day)
	dailyCost := min(long, hourlyCost) // reading a day's hours needs the day's total
	findings := cutoff(now, r.Findings, series.Hour)
	names := cutoff(now, max(r.Detail, r.FiveMinute, r.HourlyCost, r.Findings, r.LongTerm), series.Day)
	const totalKey = "cluster_id, step, start"

	return append(r.timerRules(now), []retentionRule{
		{"cycles", "cluster_id, at_ns", "at_ns", cutoff(now, r.Detail, series.Hour) * int64(time.Millisecond), smallRowBatch},
		rollupRule(series.FiveMinutes, cutoff(now, r.FiveMinute, series.Day)),
		rollupRule(series.Hour, long),
		// A total is deleted before its routes, which are never read without it.
		{"cost_totals", totalKey, ofStep(series.Hour, "start"), hourlyCost, smallRowBatch},
		{"cost", "rowid", ofStep(series.Hour, "start"), hourlyCost, largeRowBatch},
		{"cost_totals", totalKey, ofStep(series.Day, "start"), dailyCost, smallRowBatch},
		{"cost", "rowid", ofStep(series.Day, "start"), dailyCost, largeRowBatch},
		{"findings", "rowid", "ended", findings, largeRowBatch},
		{"events", "rowid", "ended", findings, smallRowBatch},
		{"memberships", "id", "ended", findings, smallRowBatch},
		{"entities", "id", "last_day", names, smallRowBatch},
		{"routes", "id", "last_day", names, smallRowBatch},
	}...)
}

func (s *Store) expire(ctx context.Context, cluster, now int64) error {
	err := s.inSteps(ctx, func(t *txn.Tx) bool {
		return s.expireDetail(t, cluster, cutoff(now, s.retention.Detail, series.Hour))
	})
	if err != nil {
		return err
	}

	// Rules that find nothing, as most do, share a transaction.
	rules := s.retention.rules(now)
	return s.inSteps(ctx, func(t *txn.Tx) bool {
		for len(rules) > 0 {
			rule := rules[0]
			deleted := rule.apply(t, cluster)
			if deleted < int64(rule.batch) {
				rules = rules[1:]
			}
			if deleted > 0 {
				if rule.table == "entities" || rule.table == "routes" {
					clear(s.caches)
				}
				return true
			}
		}
		return false
	})
}

func (r retentionRule) apply(t *txn.Tx, cluster int64) (deleted int64) {
	return t.Exec(fmt.Sprintf(
		`DELETE FROM %[1]s WHERE (%[2]s) IN (SELECT %[2]s FROM %[1]s WHERE cluster_id = ? AND %[3]s < ? LIMIT %[4]d)`,
		r.table, r.key, r.where, r.batch), cluster, r.before)
}

// expiredDetail selects the next batch of the detail of cluster ?1 from before ?2.
const expiredDetail = `SELECT id, entity_id, hour FROM detail WHERE cluster_id = ?1 AND hour < ?2 ORDER BY hour, id LIMIT 100`

func (s *Store) expireDetail(t *txn.Tx, cluster, before int64) (more bool) {
	s.keepEvidence(t, cluster, before)
	return t.Exec(`DELETE FROM detail WHERE id IN (SELECT id FROM (`+expiredDetail+`))`, cluster, before) > 0
}
