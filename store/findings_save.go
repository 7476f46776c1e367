package store

import (
	"database/sql"
	"fmt"
	"slices"

	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/store/internal/record"
)

// findingRow is what was last written of a finding.
type findingRow struct {
	findingColumns
	groups []string
}

type findingColumns struct {
	cause, verdict, title, summary, body string
	severity                             uint8
	since                                int64
	ended                                sql.NullInt64
}

// loadOpenFindings returns empty rows, so that each finding is rewritten once.
func loadOpenFindings(t txn, cluster int64) (map[string]findingRow, error) {
	open := map[string]findingRow{}
	var id string
	err := t.each(`SELECT id FROM findings WHERE cluster_id = ? AND ended IS NULL`,
		args{cluster}, func() { open[id] = findingRow{} }, &id)
	return open, err
}

func saveFindings(t txn, cache *writeCache, c *insight.Cluster) error {
	for _, f := range c.Ended {
		if f.End.IsZero() {
			f.End = c.At
		}
		if _, err := saveFinding(t, cache, &f); err != nil {
			return err
		}
		delete(cache.findings, f.ID)
	}

	open := make(map[string]findingRow, len(c.Findings))
	for i := range c.Findings {
		f := &c.Findings[i]
		row, err := saveFinding(t, cache, f)
		if err != nil {
			return err
		}
		open[f.ID] = row
		delete(cache.findings, f.ID)
	}

	// Any that remain ended in a cycle that could not be saved.
	for id := range cache.findings {
		err := t.exec(`UPDATE findings SET ended = max(since, ?) WHERE cluster_id = ? AND id = ?`,
			c.At.UnixMilli(), cache.cluster, id)
		if err != nil {
			return err
		}
	}
	cache.findings = open
	return nil
}

func saveFinding(t txn, cache *writeCache, f *insight.Finding) (findingRow, error) {
	body, err := record.EncodeFinding(f)
	if err != nil {
		return findingRow{}, fmt.Errorf("finding %q: %w", f.ID, err)
	}
	since := f.Since.UnixMilli()
	row := findingRow{findingColumns{
		cause: string(f.Cause), verdict: string(f.Verdict), title: f.Title, summary: f.Summary, body: body,
		severity: uint8(f.Severity), since: since,
		ended: sql.NullInt64{Int64: max(since, f.End.UnixMilli()), Valid: !f.End.IsZero()},
	}, f.Groups}

	stored := cache.findings[f.ID]
	if row.findingColumns == stored.findingColumns {
		return row, nil
	}
	err = t.exec(`
		INSERT INTO findings VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11)
		ON CONFLICT DO UPDATE SET (cause, verdict, severity, since, ended, title, summary, search, body) =
			(?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11)`,
		cache.cluster, f.ID, row.cause, row.verdict, row.severity, row.since, row.ended,
		row.title, row.summary, record.Searchable(row.title, row.summary), row.body)
	if err != nil || stored.groups != nil && slices.Equal(row.groups, stored.groups) {
		return row, err
	}
	return row, saveFindingGroups(t, cache.cluster, f)
}

func saveFindingGroups(t txn, cluster int64, f *insight.Finding) error {
	if err := t.exec(`DELETE FROM finding_groups WHERE cluster_id = ? AND finding_id = ?`, cluster, f.ID); err != nil {
		return err
	}
	for position, group := range f.Groups {
		if err := t.exec(`INSERT INTO finding_groups VALUES (?, ?, ?, ?)`, cluster, f.ID, position, group); err != nil {
			return err
		}
	}
	return nil
}
