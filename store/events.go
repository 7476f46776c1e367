package store

import (
	"context"
	"encoding/hex"
	"fmt"
	"strings"

	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/store/internal/record"
)

func saveEvents(t txn, known *cache, c *insight.Cluster) error {
	for i := range c.Events {
		e := &c.Events[i]
		body, err := record.EncodeEvent(e)
		if err != nil {
			return fmt.Errorf("event %q: %w", e.ID, err)
		}
		since := e.At.UnixMilli()
		err = t.exec(`INSERT OR REPLACE INTO events VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
			known.cluster, e.ID, string(e.Kind), since, max(since, e.End.UnixMilli()),
			e.Group, e.Topic, e.Summary, record.Searchable(e.Summary, e.Group, e.Topic), body)
		if err != nil {
			return err
		}
	}
	return nil
}

// Events returns a page of the events that match q, and how many match in all.
// A Limit of zero means 1,000. An event that names a group is that group's alone,
// even if it names a topic too, unless q asks for topics only.
func (s *Store) Events(ctx context.Context, q history.EventQuery) (page []insight.Event, total int, err error) {
	const match = ` FROM events WHERE cluster_id = ?1 AND ended >= ?2 AND since <= ?3
		AND (length(?4) = 0 OR instr(search, ?4))
		AND (?5 = '' AND ?6 = '[]'
			OR group_name = '' AND topic = ''
			OR ?5 <> '' AND group_name = ?5
			OR (?5 = '' OR group_name = '') AND CAST(topic AS BLOB) IN (SELECT unhex(value) FROM json_each(?6)))`

	err = s.readCluster(ctx, q.Cluster, func(t txn, c storedCluster) error {
		from, to := bounds(q.Range)
		values := args{c.id, from, to, record.Searchable(q.Search), q.Group, hexList(q.Topics)}
		if _, err := t.get(`SELECT count(*)`+match, values, &total); err != nil {
			return err
		}
		var (
			row          insight.Event
			since, ended int64
			body         []byte
		)
		return t.each(`SELECT id, kind, since, ended, group_name, topic, summary, body`+match+
			` ORDER BY since DESC, id LIMIT ?7 OFFSET ?8`, append(values, orPageLimit(q.Limit), q.Offset),
			func() {
				e := row
				e.At, e.End = timeOf(since), timeOf(ended)
				record.FillEvent(&e, body)
				page = append(page, e)
			}, &row.ID, &row.Kind, &since, &ended, &row.Group, &row.Topic, &row.Summary, &body)
	})
	return page, total, failed("read events", err)
}

// hexList passes any number of names, of any bytes, as one JSON parameter.
func hexList(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = `"` + hex.EncodeToString([]byte(name)) + `"`
	}
	return "[" + strings.Join(quoted, ",") + "]"
}
