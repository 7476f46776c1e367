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
		l := newListing("findings", c, q.Range, q.Search)
		l.withOpen = !q.EndedOnly
		if q.Group != "" {
			l.narrow(findingsOfGroup, q.Group)
		}
		if q.Brief {
			page, total, err = readBriefly(t, l, q.Page)
			return err
		}
		var found findingScan
		total, err = l.read(t, q.Page, findingColumnNames, found.add, found.into()...)
		page = found.all
		return err
	})
	return page, total, failed("read findings", err)
}

const findingsOfGroup = `
	SELECT f.rowid FROM finding_groups g INDEXED BY finding_groups_by_name
	CROSS JOIN findings f ON f.cluster_id = ?1 AND f.id = g.finding_id
	WHERE g.cluster_id = ?1 AND g.group_name = ?5`

func readBriefly(t txn, l *listing, page history.Page) (found []insight.Finding, total int, err error) {
	const columns = `id, cause, verdict, (
		SELECT group_concat(hex(group_name)) FROM finding_groups WHERE cluster_id = ?1 AND finding_id = id)`
	var id, cause, verdict string
	var groups sql.NullString
	total, err = l.read(t, page, columns, func() {
		f := insight.Finding{ID: id, Cause: insight.Cause(cause), Diagnosis: insight.Diagnosis{Verdict: insight.Verdict(verdict)}}
		for digits := range strings.SplitSeq(groups.String, ",") {
			if name, _ := hex.DecodeString(digits); groups.Valid {
				f.Groups = append(f.Groups, string(name))
			}
		}
		found = append(found, f)
	}, &id, &cause, &verdict, &groups)
	return found, total, err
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
	var found findingScan
	err := t.each(`SELECT `+findingColumnNames+` FROM findings WHERE `+where, values, found.add, found.into()...)
	return found.all, err
}

const findingColumnNames = `id, cause, verdict, severity, since, ended, title, summary, body`

// findingScan gathers the rows of a query for findingColumnNames.
type findingScan struct {
	id  string
	row findingColumns
	all []insight.Finding
}

func (s *findingScan) into() []any {
	row := &s.row
	return []any{&s.id, &row.cause, &row.verdict, &row.severity, &row.since, &row.ended, &row.title, &row.summary, &row.body}
}

func (s *findingScan) add() { s.all = append(s.all, s.row.finding(s.id)) }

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
