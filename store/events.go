package store

import (
	"context"
	"encoding/hex"
	"fmt"

	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/store/internal/record"
)

func saveEvents(t txn, cache *writeCache, c *insight.Cluster) error {
	for i := range c.Events {
		e := &c.Events[i]
		body, err := record.EncodeEvent(e)
		if err != nil {
			return fmt.Errorf("event %q: %w", e.ID, err)
		}
		since := e.At.UnixMilli()
		err = t.exec(`INSERT OR REPLACE INTO events VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
			cache.cluster, e.ID, string(e.Kind), since, max(since, e.End.UnixMilli()),
			e.Group, e.Topic, e.Summary, record.Searchable(e.Summary, e.Group, e.Topic), body)
		if err != nil {
			return err
		}
	}
	return nil
}

// Events returns a page of the events that match q, and how many match in all.
// A Limit of zero means 1,000. An event that names both a group and a topic matches
// only that group, unless q asks for topics and no group.
func (s *Store) Events(ctx context.Context, q history.EventQuery) (page []insight.Event, total int, err error) {
	err = s.readCluster(ctx, q.Cluster, func(t txn, c storedCluster) error {
		l := newListQuery("events", c, q.Range, q.Search)
		if q.Group != "" || len(q.Topics) > 0 {
			// Hex lets names of any bytes pass through JSON. The empty topic has the cluster's events.
			topics := []string{""}
			for _, topic := range q.Topics {
				topics = append(topics, hex.EncodeToString([]byte(topic)))
			}
			l.restrictTo(eventsOfSubject, q.Group, asJSON{topics})
		}
		var (
			row          insight.Event
			since, ended int64
			body         []byte
		)
		total, err = l.read(t, q.Page, `id, kind, since, ended, group_name, topic, summary, body`, func() {
			e := row
			e.At, e.End = timeOf(since), timeOf(ended)
			record.FillEvent(&e, body)
			page = append(page, e)
		}, &row.ID, &row.Kind, &since, &ended, &row.Group, &row.Topic, &row.Summary, &body)
		return err
	})
	return page, total, wrap("read events", err)
}

// eventsOfSubject selects the events of group ?5 and of the topics ?6. Each half
// repeats the condition of its partial index, without which SQLite cannot use it.
const eventsOfSubject = `
	SELECT rowid FROM events INDEXED BY events_by_group
	WHERE group_name <> '' AND cluster_id = ?1 AND group_name = ?5 AND ended >= ?2
	UNION ALL
	SELECT rowid FROM events INDEXED BY events_by_topic
	WHERE (topic <> '' OR group_name = '') AND cluster_id = ?1 AND ended >= ?2 AND (?5 = '' OR group_name = '')
		AND topic IN (SELECT CAST(unhex(value) AS TEXT) FROM json_each(?6))`
