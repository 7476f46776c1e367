package store

import (
	"context"
	"encoding/hex"
	"fmt"

	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/store/internal/record"
	"github.com/rackpulse/rackpulse/store/internal/txn"
)

func saveEvents(t *txn.Tx, cluster int64, events []insight.Event) {
	for i := range events {
		e := &events[i]
		body, err := record.EncodeEvent(e)
		if err != nil {
			t.Fail(fmt.Errorf("event %q: %w", e.ID, err))
		}
		since := e.At.UnixMilli()
		t.Exec(`INSERT OR REPLACE INTO events VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
			cluster, e.ID, string(e.Kind), since, max(since, e.End.UnixMilli()),
			e.Group, e.Topic, e.Summary, record.Searchable(e.Summary, e.Group, e.Topic), body)
	}
}

// Events returns a page of the events that match q, and how many match in all.
// A Limit of zero means 1,000. An event that names both a group and a topic matches
// only that group, unless q asks for topics and no group.
func (s *Store) Events(ctx context.Context, q history.EventQuery) (page []insight.Event, total int, err error) {
	err = s.readCluster(ctx, q.Cluster, func(t *txn.Tx, c storedCluster) {
		l := newListQuery("events", eventsFound, c, q.Range, q.Search)
		groups := q.Groups
		if q.Group != "" {
			groups = append([]string{q.Group}, groups...)
		}
		if len(groups)+len(q.Topics) > 0 {
			// The empty topic has the cluster's events.
			l.restrictTo(eventsOfSubject, hexList(groups), hexList(append([]string{""}, q.Topics...)))
		}
		total = l.count(t)
		if total == 0 {
			return
		}
		from, values := l.page(q.Page)
		var row insight.Event
		var body []byte
		for range t.Rows(`SELECT id, kind, since, ended, group_name, topic, summary, body `+from, values,
			&row.ID, &row.Kind, asTime{&row.At}, asTime{&row.End}, &row.Group, &row.Topic, &row.Summary, &body) {
			e := row
			record.FillEvent(&e, body)
			page = append(page, e)
		}
	})
	return page, total, wrap("read events", err)
}

// hexList lets names of any bytes pass through JSON.
func hexList(names []string) asJSON {
	encoded := make([]string, len(names))
	for i, name := range names {
		encoded[i] = hex.EncodeToString([]byte(name))
	}
	return asJSON{encoded}
}

// eventsOfSubject selects the events of the groups ?5 and of the topics ?6. Each half
// repeats the condition of its partial index, without which SQLite cannot use it.
const eventsOfSubject = `
	SELECT rowid FROM events INDEXED BY events_by_group
	WHERE group_name <> '' AND cluster_id = ?1 AND ended >= ?2
		AND group_name IN (SELECT CAST(unhex(value) AS TEXT) FROM json_each(?5))
	UNION ALL
	SELECT rowid FROM events INDEXED BY events_by_topic
	WHERE (topic <> '' OR group_name = '') AND cluster_id = ?1 AND ended >= ?2 AND (json_array_length(?5) = 0 OR group_name = '')
		AND topic IN (SELECT CAST(unhex(value) AS TEXT) FROM json_each(?6))`
