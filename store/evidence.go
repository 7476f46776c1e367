package store

import (
	"context"
	"database/sql"
	"fmt"
	"math"

	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/store/internal/sample"
	"github.com/rackpulse/rackpulse/store/internal/series"
	"github.com/rackpulse/rackpulse/store/internal/txn"
)

const (
	// A finding's evidence runs from leadIn before its onset to leadOut after its end.
	leadIn  = series.Hour / 2
	leadOut = 2 * series.FiveMinutes

	evidenceGroups = 5  // the most groups of one finding that get evidence
	findingsPerCap = 16 // one finding may use 1/findingsPerCap of the size cap
)

// evidenceRange returns the times that a finding's evidence covers.
func evidenceRange(since int64, ended sql.NullInt64) (from, to int64) {
	if !ended.Valid {
		return since - leadIn, math.MaxInt64
	}
	return since - leadIn, ended.Int64 + leadOut
}

// FindingSeries returns the series of the group that q names, its members and its partitions,
// from 30 minutes before a finding's onset until 10 minutes after its end. A range in q narrows
// that. Once detail has expired, only the finding's first five groups have any. No metrics
// means all. It returns history.ErrNotFound if there is no such finding.
func (s *Store) FindingSeries(ctx context.Context, id string, q history.SeriesQuery) ([]history.Series, error) {
	keep := series.All
	if len(q.Metrics) > 0 {
		keep = series.Only(q.Metrics)
	}
	var all []history.Series
	var found bool
	err := s.readCluster(ctx, q.Cluster, func(t *txn.Tx, c storedCluster) {
		var since int64
		var ended sql.NullInt64
		found = t.Get(`SELECT since, ended FROM findings WHERE cluster_id = ? AND id = ?`, args{c.id, id}, &since, &ended)
		if !found {
			return
		}
		from, to := evidenceRange(since, ended)
		r := s.newSeriesReader(t, c, q)
		r.view.From, r.view.To = max(r.view.From, from), min(r.view.To, to)
		hasEntity := r.find(sample.GroupKind, q.Subject)
		all = series.Choose(func(visit func(*series.Detail)) {
			r.eachDetail(keep, visit,
				`SELECT data, NULL FROM evidence WHERE cluster_id = ? AND finding_id = ? AND group_name = ? ORDER BY hour`,
				args{c.id, id, q.Subject})
			if hasEntity {
				r.details(keep)(visit)
			}
		}, r.view, q)
	})
	if err == nil && !found {
		err = history.ErrNotFound
	}
	return all, wrap(fmt.Sprintf("read the series of finding %q", id), err)
}

// evidenceSource is a row of detail that a finding needs as evidence.
type evidenceSource struct {
	finding, group      string
	since               int64
	ended               sql.NullInt64
	groups, hour, rowID int64
	blocks              int64 // of the group in that hour
}

// keepEvidence copies what findings need from the batch of detail that is about
// to expire. Batches come oldest first, so a finding's onset is the first to be kept.
func (s *Store) keepEvidence(t *txn.Tx, cluster, before int64) {
	var sources []evidenceSource
	var src evidenceSource
	for range t.Rows(`
		SELECT f.id, g.group_name, f.since, f.ended, d.hour, d.id,
			(SELECT count(*) FROM finding_groups WHERE cluster_id = ?1 AND finding_id = f.id AND position < ?3),
			(SELECT max(block) + 1 FROM detail WHERE cluster_id = ?1 AND entity_id = e.id AND hour = d.hour)
		FROM (`+expiredDetail+`) d
		CROSS JOIN entities e ON e.id = d.entity_id AND e.kind = 'group'
		CROSS JOIN finding_groups g INDEXED BY finding_groups_by_name
			ON g.cluster_id = ?1 AND g.group_name = e.name AND g.position < ?3
		CROSS JOIN findings f ON f.cluster_id = ?1 AND f.id = g.finding_id
		WHERE f.since - ?4 < d.hour + ?6 AND (f.ended IS NULL OR f.ended + ?5 >= d.hour)
		ORDER BY d.hour, g.position`,
		args{cluster, before, evidenceGroups, leadIn, leadOut, series.Hour},
		&src.finding, &src.group, &src.since, &src.ended, &src.hour, &src.rowID, &src.groups, &src.blocks) {
		sources = append(sources, src)
	}
	for _, src := range sources {
		src.save(t, cluster, s.retention.EvidenceBytes/findingsPerCap)
	}
	if len(sources) > 0 {
		s.capEvidence(t)
	}
}

// save copies the samples into evidence, if the finding has room for them.
func (src evidenceSource) save(t *txn.Tx, cluster, limit int64) {
	var hour sealedHour
	var used int64
	t.Get(`
		SELECT data, partitions, (SELECT coalesce(sum(length(data)), 0) FROM evidence WHERE cluster_id = ? AND finding_id = ?)
		FROM detail WHERE id = ?`, args{cluster, src.finding, src.rowID}, &hour.data, &hour.partitions, &used)
	if blob := src.excerpt(hour, limit); blob != nil && used+int64(len(blob)) <= limit {
		t.Exec(`INSERT INTO evidence (cluster_id, finding_id, group_name, hour, data) VALUES (?, ?, ?, ?, ?)`,
			cluster, src.finding, src.group, src.hour, blob)
	}
}

// excerpt returns the finding's part of an hour, or nil. Up to two hours of each group
// lead up to the onset, and those are downsampled until all of them fit in limit.
func (src evidenceSource) excerpt(hour sealedHour, limit int64) []byte {
	detail, err := series.DecodeDetail(hour.data, hour.partitions, series.All)
	if err != nil {
		return nil
	}
	from, to := evidenceRange(src.since, src.ended)
	for nth := 1; ; nth *= 2 {
		part := detail.Excerpt(from, to, nth)
		if part.Empty() {
			return nil
		}
		blob := part.Encode()
		if src.hour > src.since || int64(len(blob)) <= limit/(2*src.groups*src.blocks) || part.Ticks() == 1 {
			return blob
		}
	}
}

// capEvidence deletes evidence until it fits its cap. The oldest finding's goes first,
// from its last hour back to its onset. The onsets of open findings go last.
func (s *Store) capEvidence(t *txn.Tx) {
	var used int64
	t.Get(`SELECT coalesce(sum(length(data)), 0) FROM evidence`, nil, &used)
	if used <= s.retention.EvidenceBytes {
		return
	}
	t.Exec(`
		DELETE FROM evidence WHERE id IN (
			SELECT id FROM (
				SELECT e.id, sum(length(e.data)) OVER (
					ORDER BY f.ended IS NULL AND e.hour <= f.since DESC, f.since DESC, f.id, e.hour, e.id) AS kept
				FROM evidence e JOIN findings f ON f.cluster_id = e.cluster_id AND f.id = e.finding_id)
			WHERE kept > ?)`, s.retention.EvidenceBytes)
}
