package store

import (
	"context"
	"database/sql"
	"encoding/hex"
	"fmt"
	"strings"

	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/store/internal/record"
	"github.com/rackpulse/rackpulse/store/internal/txn"
)

// Findings returns a page of the findings that match q, by onset, and how many
// match in all. A Limit of zero means 1,000.
func (s *Store) Findings(ctx context.Context, q history.FindingQuery) (page []insight.Finding, total int, err error) {
	read := readFindings
	if q.Brief {
		read = readBriefFindings
	}
	err = s.readCluster(ctx, q.Cluster, func(t *txn.Tx, c storedCluster) {
		l := newListQuery("findings", findingsFound, c, q.Range, q.Search)
		l.withOpen = !q.EndedOnly
		if q.Group != "" {
			l.restrictTo(findingsOfGroup, q.Group)
		}
		total = l.count(t)
		if total > 0 {
			from, values := l.page(q.Page)
			page = read(t, from, values)
		}
	})
	return page, total, wrap("read findings", err)
}

const findingsOfGroup = `
	SELECT f.rowid FROM finding_groups g INDEXED BY finding_groups_by_name
	CROSS JOIN findings f ON f.cluster_id = ?1 AND f.id = g.finding_id
	WHERE g.cluster_id = ?1 AND g.group_name = ?5`

// OpenFindings returns the findings that have not ended, worst first.
func (s *Store) OpenFindings(ctx context.Context, cluster string) (open []insight.Finding, err error) {
	err = s.readCluster(ctx, cluster, func(t *txn.Tx, c storedCluster) {
		open = readFindings(t, `FROM findings WHERE cluster_id = ? AND ended IS NULL ORDER BY severity DESC, since, id`, args{c.id})
	})
	return open, wrap("read open findings", err)
}

// Finding returns one finding, or history.ErrNotFound.
func (s *Store) Finding(ctx context.Context, cluster, id string) (insight.Finding, error) {
	var found []insight.Finding
	err := s.readCluster(ctx, cluster, func(t *txn.Tx, c storedCluster) {
		found = readFindings(t, `FROM findings WHERE cluster_id = ? AND id = ?`, args{c.id, id})
	})
	if err == nil && len(found) == 0 {
		err = history.ErrNotFound
	}
	if err != nil {
		return insight.Finding{}, fmt.Errorf("read finding %q: %w", id, err)
	}
	return found[0], nil
}

// readFindings runs a query of findings, which is given from its FROM clause on.
func readFindings(t *txn.Tx, from string, values args) (found []insight.Finding) {
	var row insight.Finding
	var body []byte
	for range t.Rows(`SELECT id, cause, verdict, severity, since, ended, title, summary, body `+from, values,
		&row.ID, &row.Cause, &row.Verdict, &row.Severity, asTime{&row.Since}, asTime{&row.End}, &row.Title, &row.Summary, &body) {
		f := row
		f.Severity = min(f.Severity, insight.Critical)
		record.FillFinding(&f, body)
		found = append(found, f)
	}
	return found
}

// readBriefFindings is readFindings for a history.FindingQuery with Brief set.
func readBriefFindings(t *txn.Tx, from string, values args) (found []insight.Finding) {
	const columns = `id, cause, verdict, (
		SELECT group_concat(hex(group_name)) FROM finding_groups WHERE cluster_id = ?1 AND finding_id = id) `
	var row insight.Finding
	var groups sql.NullString
	for range t.Rows(`SELECT `+columns+from, values, &row.ID, &row.Cause, &row.Verdict, &groups) {
		f := row
		for digits := range strings.SplitSeq(groups.String, ",") {
			if name, _ := hex.DecodeString(digits); groups.Valid {
				f.Groups = append(f.Groups, string(name))
			}
		}
		found = append(found, f)
	}
	return found
}
