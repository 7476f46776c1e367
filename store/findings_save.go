package store

import (
	"database/sql"
	"fmt"
	"slices"

	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/store/internal/record"
	"github.com/rackpulse/rackpulse/store/internal/txn"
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
func loadOpenFindings(t *txn.Tx, cluster int64) map[string]findingRow {
	open := map[string]findingRow{}
	var id string
	for range t.Rows(`SELECT id FROM findings WHERE cluster_id = ? AND ended IS NULL`, args{cluster}, &id) {
		open[id] = findingRow{}
	}
	return open
}

func saveFindings(t *txn.Tx, cache *writeCache, c *insight.Cluster) {
	for _, f := range c.Ended {
		if f.End.IsZero() {
			f.End = c.At
		}
		saveFinding(t, cache, &f)
		delete(cache.findings, f.ID)
	}

	open := make(map[string]findingRow, len(c.Findings))
	for i := range c.Findings {
		f := &c.Findings[i]
		open[f.ID] = saveFinding(t, cache, f)
		delete(cache.findings, f.ID)
	}

	// Any that remain ended in a cycle that could not be saved.
	for id := range cache.findings {
		t.Exec(`UPDATE findings SET ended = max(since, ?) WHERE cluster_id = ? AND id = ?`, c.At.UnixMilli(), cache.cluster, id)
	}
	cache.findings = open
}

// saveFinding writes what differs from the cached row, and returns the new row.
func saveFinding(t *txn.Tx, cache *writeCache, f *insight.Finding) findingRow {
	body, err := record.EncodeFinding(f)
	if err != nil {
		t.Fail(fmt.Errorf("finding %q: %w", f.ID, err))
	}
	since := f.Since.UnixMilli()
	row := findingRow{findingColumns{
		cause: string(f.Cause), verdict: string(f.Verdict), title: f.Title, summary: f.Summary, body: body,
		severity: uint8(f.Severity), since: since,
		ended: sql.NullInt64{Int64: max(since, f.End.UnixMilli()), Valid: !f.End.IsZero()},
	}, f.Groups}

	stored := cache.findings[f.ID]
	if row.findingColumns == stored.findingColumns {
		return row
	}
	t.Exec(`
		INSERT INTO findings VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11)
		ON CONFLICT DO UPDATE SET (cause, verdict, severity, since, ended, title, summary, search, body) =
			(?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11)`,
		cache.cluster, f.ID, row.cause, row.verdict, row.severity, row.since, row.ended,
		row.title, row.summary, record.Searchable(row.title, row.summary), row.body)
	if stored.groups == nil || !slices.Equal(row.groups, stored.groups) {
		t.Exec(`DELETE FROM finding_groups WHERE cluster_id = ? AND finding_id = ?`, cache.cluster, f.ID)
		for position, group := range f.Groups {
			t.Exec(`INSERT INTO finding_groups VALUES (?, ?, ?, ?)`, cache.cluster, f.ID, position, group)
		}
	}
	return row
}
