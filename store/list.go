package store

import (
	"database/sql"
	"fmt"

	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/store/internal/record"
)

// listQuery selects the events or findings that overlap a range. Its SQL names each
// index, since SQLite has no statistics here and would scan the whole retention period.
type listQuery struct {
	table    string
	withOpen bool   // include rows that have not ended
	rowIDs   string // a subquery for the rowids of one group or topic; empty for all
	values   args
}

// newListQuery sets ?1 to the cluster, ?2 and ?3 to the range, and ?4 to the search.
func newListQuery(table string, c storedCluster, r history.Range, search string) *listQuery {
	from, to := bounds(r)
	return &listQuery{table: table, values: args{c.id, from, to, record.Searchable(search)}}
}

// restrictTo limits the rows to the rowids that a subquery selects. Its values start at ?5.
func (l *listQuery) restrictTo(rowIDs string, values ...any) {
	l.rowIDs, l.values = rowIDs, append(l.values, values...)
}

// read scans one page, newest first, as txn.each does. It returns how many rows
// match in all.
func (l *listQuery) read(t txn, page history.Page, columns string, visit func(), into ...any) (total int, err error) {
	count := l.from("end", `ended >= ?2`)
	endCondition := `ended >= ?2`
	if l.withOpen {
		count, endCondition = count+` UNION ALL SELECT since `+l.from("end", `ended IS NULL`), `(ended >= ?2 OR ended IS NULL)`
	}
	var earliest sql.NullInt64
	if _, err := t.get(`SELECT count(*), min(since) FROM (SELECT since `+count+`)`, l.values, &total, &earliest); total == 0 {
		return 0, err
	}
	n := len(l.values)
	return total, t.each(fmt.Sprintf(`SELECT %s %s AND since >= ?%d ORDER BY since DESC, id LIMIT ?%d OFFSET ?%d`,
		columns, l.from("onset", endCondition), n+1, n+2, n+3),
		append(l.values, earliest, limitOrDefault(page.Limit), page.Offset), visit, into...)
}

func (l *listQuery) from(index, endCondition string) string {
	match := `cluster_id = ?1 AND ` + endCondition + ` AND since <= ?3 AND (length(?4) = 0 OR instr(search, ?4))`
	if l.rowIDs != "" {
		return fmt.Sprintf(`FROM %s NOT INDEXED WHERE rowid IN (%s) AND %s`, l.table, l.rowIDs, match)
	}
	return fmt.Sprintf(`FROM %[1]s INDEXED BY %[1]s_by_%s WHERE %s`, l.table, index, match)
}
