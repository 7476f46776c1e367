package store

import (
	"context"
	"fmt"

	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/store/internal/record"
)

// Findings returns a page of the findings that match q, by onset, and how many
// match in all. A Limit of zero means 1,000.
func (s *Store) Findings(ctx context.Context, q history.FindingQuery) (page []insight.Finding, total int, err error) {
	const match = `cluster_id = ?1 AND (ended >= ?2 OR ended IS NULL AND NOT ?4) AND since <= ?3
		AND (length(?5) = 0 OR instr(search, ?5))
		AND (?6 = '' OR id IN (SELECT finding_id FROM finding_groups WHERE cluster_id = ?1 AND group_name = ?6))`

	err = s.readCluster(ctx, q.Cluster, func(t txn, c storedCluster) error {
		from, to := bounds(q.Range)
		values := args{c.id, from, to, q.EndedOnly, record.Searchable(q.Search), q.Group}
		if _, err := t.get(`SELECT count(*) FROM findings WHERE `+match, values, &total); err != nil {
			return err
		}
		page, err = selectFindings(t, match+` ORDER BY since DESC, id LIMIT ?7 OFFSET ?8`,
			append(values, orPageLimit(q.Limit), q.Offset))
		return err
	})
	return page, total, failed("read findings", err)
}

// OpenFindings returns the findings that have not ended, worst first.
func (s *Store) OpenFindings(ctx context.Context, cluster string) (open []insight.Finding, err error) {
	err = s.readCluster(ctx, cluster, func(t txn, c storedCluster) error {
		open, err = selectFindings(t, `cluster_id = ? AND ended IS NULL ORDER BY severity DESC, since, id`, args{c.id})
		return err
	})
	return open, failed("read open findings", err)
}

// Finding returns one finding, or history.ErrNotFound.
func (s *Store) Finding(ctx context.Context, cluster, id string) (insight.Finding, error) {
	var found []insight.Finding
	err := s.readCluster(ctx, cluster, func(t txn, c storedCluster) (err error) {
		found, err = selectFindings(t, `cluster_id = ? AND id = ?`, args{c.id, id})
		return err
	})
	if err == nil && len(found) == 0 {
		err = history.ErrNotFound
	}
	if err != nil {
		return insight.Finding{}, fmt.Errorf("read finding %q: %w", id, err)
	}
	return found[0], nil
}

func selectFindings(t txn, where string, values args) ([]insight.Finding, error) {
	var (
		findings []insight.Finding
		id       string
		row      findingColumns
	)
	err := t.each(`SELECT id, cause, verdict, severity, since, ended, title, summary, body FROM findings WHERE `+where,
		values, func() { findings = append(findings, row.finding(id)) },
		&id, &row.cause, &row.verdict, &row.severity, &row.since, &row.ended, &row.title, &row.summary, &row.body)
	return findings, err
}

func (row *findingColumns) finding(id string) insight.Finding {
	f := insight.Finding{ID: id, Cause: insight.Cause(row.cause), Title: row.title, Diagnosis: insight.Diagnosis{
		Verdict:  insight.Verdict(row.verdict),
		Severity: min(insight.Severity(row.severity), insight.Critical),
		Since:    timeOf(row.since),
		Summary:  row.summary,
	}}
	if row.ended.Valid {
		f.End = timeOf(row.ended.Int64)
	}
	record.FillFinding(&f, []byte(row.body))
	return f
}
