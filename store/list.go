package store

import (
	"database/sql"
	"fmt"

	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/store/internal/record"
	"github.com/rackpulse/rackpulse/store/internal/txn"
)

// listQuery selects the events or findings that overlap a range. Its SQL names each
// index, since SQLite has no statistics here and would scan the whole retention period.
type listQuery struct {
	table    string
	found    string // the condition of a search
	withOpen bool   // include rows that have not ended
	rowIDs   string // a subquery for the rowids of one group or topic; empty for all
	values   args
	earliest sql.NullInt64 // the first onset that count found, at which page stops scanning
}

// newListQuery sets ?1 to the cluster, ?2 and ?3 to the range, and ?4 to the search.
func newListQuery(table, found string, c storedCluster, r history.Range, search string) *listQuery {
	from, to := bounds(r)
	return &listQuery{table: table, found: found, values: args{c.id, from, to, record.Searchable(search)}}
}

// restrictTo limits the rows to the rowids that a subquery selects. Its values start at ?5.
func (l *listQuery) restrictTo(rowIDs string, values ...any) {
	l.rowIDs, l.values = rowIDs, append(l.values, values...)
}

func (l *listQuery) from(index, endCondition string) string {
	match := `cluster_id = ?1 AND ` + endCondition + ` AND since <= ?3 AND (length(?4) = 0 OR ` + l.found + `)`
	if l.rowIDs != "" {
		return fmt.Sprintf(`FROM %s NOT INDEXED WHERE rowid IN (%s) AND %s`, l.table, l.rowIDs, match)
	}
	return fmt.Sprintf(`FROM %[1]s INDEXED BY %[1]s_by_%s WHERE %s`, l.table, index, match)
}

// count returns the number of rows that match.
func (l *listQuery) count(t *txn.Tx) (total int) {
	matches := `SELECT since ` + l.from("end", `ended >= ?2`)
	if l.withOpen {
		matches += ` UNION ALL SELECT since ` + l.from("end", `ended IS NULL`)
	}
	t.Get(`SELECT count(*), min(since) FROM (`+matches+`)`, l.values, &total, &l.earliest)
	return total
}

// page returns the query for one page, newest first, from its FROM clause on. It must
// be called after count.
func (l *listQuery) page(p history.Page) (from string, values args) {
	endCondition := `ended >= ?2`
	if l.withOpen {
		endCondition = `(ended >= ?2 OR ended IS NULL)`
	}
	n := len(l.values)
	from = fmt.Sprintf(`%s AND since >= ?%d ORDER BY since DESC, id LIMIT ?%d OFFSET ?%d`, l.from("onset", endCondition), n+1, n+2, n+3)
	return from, append(l.values, l.earliest, limitOrDefault(p.Limit), p.Offset)
}
