package store

import (
	"database/sql"
	"fmt"

	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/store/internal/record"
)

// listing selects the events or findings that overlap a range. Its SQL names each
// index, since SQLite has no statistics here and would pass over all of retention.
type listing struct {
	table    string
	withOpen bool   // rows that have not ended count too
	among    string // selects the rowids of one subject; empty for all
	values   args
}

// newListing sets ?1 to the cluster, ?2 and ?3 to the range, and ?4 to the search.
func newListing(table string, c storedCluster, r history.Range, search string) *listing {
	from, to := bounds(r)
	return &listing{table: table, values: args{c.id, from, to, record.Searchable(search)}}
}

// narrow keeps the rowids that a query selects. Its own values are from ?5 on.
func (l *listing) narrow(among string, values ...any) {
	l.among, l.values = among, append(l.values, values...)
}

// read scans one page, newest first, as txn.each does. It returns how many rows
// match in all.
func (l *listing) read(t txn, page history.Page, columns string, visit func(), into ...any) (total int, err error) {
	count := l.from("end", `ended >= ?2`)
	lasts := `ended >= ?2`
	if l.withOpen {
		count, lasts = count+` UNION ALL SELECT since `+l.from("end", `ended IS NULL`), `(ended >= ?2 OR ended IS NULL)`
	}
	var earliest sql.NullInt64
	if _, err := t.get(`SELECT count(*), min(since) FROM (SELECT since `+count+`)`, l.values, &total, &earliest); total == 0 {
		return 0, err
	}
	n := len(l.values)
	return total, t.each(fmt.Sprintf(`SELECT %s %s AND since >= ?%d ORDER BY since DESC, id LIMIT ?%d OFFSET ?%d`,
		columns, l.from("onset", lasts), n+1, n+2, n+3),
		append(l.values, earliest, orPageLimit(page.Limit), page.Offset), visit, into...)
}

func (l *listing) from(index, lasts string) string {
	match := `cluster_id = ?1 AND ` + lasts + ` AND since <= ?3 AND (length(?4) = 0 OR instr(search, ?4))`
	if l.among != "" {
		return fmt.Sprintf(`FROM %s NOT INDEXED WHERE rowid IN (%s) AND %s`, l.table, l.among, match)
	}
	return fmt.Sprintf(`FROM %[1]s INDEXED BY %[1]s_by_%s WHERE %s`, l.table, index, match)
}
