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
)

// Findings returns a page of the findings that match q, by onset, and how many
// match in all. A Limit of zero means 1,000.
func (s *Store) Findings(ctx context.Context, q history.FindingQuery) (page []insight.Finding, total int, err error) {
	err = s.readCluster(ctx, q.Cluster, func(t txn, c storedCluster) error {
		l := newListQuery("findings", c, q.Range, q.Search)
		l.withOpen = !q.EndedOnly
		if q.Group != "" {
			l.restrictTo(findingsOfGroup, q.Group)
		}
		if q.Brief {
			page, total, err = readBrief(t, l, q.Page)
			return err
		}
		visit, into := scanFindings(&page)
		total, err = l.read(t, q.Page, findingColumnNames, visit, into...)
		return err
	})
	return page, total, wrap("read findings", err)
}

const findingsOfGroup = `
	SELECT f.rowid FROM finding_groups g INDEXED BY finding_groups_by_name
	CROSS JOIN findings f ON f.cluster_id = ?1 AND f.id = g.finding_id
	WHERE g.cluster_id = ?1 AND g.group_name = ?5`

func readBrief(t txn, l *listQuery, page history.Page) (found []insight.Finding, total int, err error) {
	const columns = `id, cause, verdict, (
		SELECT group_concat(hex(group_name)) FROM finding_groups WHERE cluster_id = ?1 AND finding_id = id)`
	var row insight.Finding
	var groups sql.NullString
	total, err = l.read(t, page, columns, func() {
		f := row
		for digits := range strings.SplitSeq(groups.String, ",") {
			if name, _ := hex.DecodeString(digits); groups.Valid {
				f.Groups = append(f.Groups, string(name))
			}
		}
		found = append(found, f)
	}, &row.ID, &row.Cause, &row.Verdict, &groups)
	return found, total, err
}

// OpenFindings returns the findings that have not ended, worst first.
func (s *Store) OpenFindings(ctx context.Context, cluster string) (open []insight.Finding, err error) {
	err = s.readCluster(ctx, cluster, func(t txn, c storedCluster) error {
		open, err = selectFindings(t, `cluster_id = ? AND ended IS NULL ORDER BY severity DESC, since, id`, args{c.id})
		return err
	})
	return open, wrap("read open findings", err)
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

func selectFindings(t txn, where string, values args) (found []insight.Finding, err error) {
	visit, into := scanFindings(&found)
	err = t.each(`SELECT `+findingColumnNames+` FROM findings WHERE `+where, values, visit, into...)
	return found, err
}

const findingColumnNames = `id, cause, verdict, severity, since, ended, title, summary, body`

// scanFindings returns the arguments of txn.each that append each row of
// findingColumnNames to found.
func scanFindings(found *[]insight.Finding) (visit func(), into []any) {
	var (
		row   insight.Finding
		since int64
		ended sql.NullInt64
		body  []byte
	)
	return func() {
		f := row
		f.Severity, f.Since, f.End = min(f.Severity, insight.Critical), timeOf(since), timeOrZero(ended)
		record.FillFinding(&f, body)
		*found = append(*found, f)
	}, []any{&row.ID, &row.Cause, &row.Verdict, &row.Severity, &since, &ended, &row.Title, &row.Summary, &body}
}
