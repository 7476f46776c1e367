package store

import (
	"maps"

	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/store/internal/sample"
	"github.com/rackpulse/rackpulse/store/internal/series"
)

// cache is what the writer knows of one cluster's rows, so that a cycle asks
// nothing twice and writes only what changed. It lasts a day, so that each name
// that is still in use is marked as such.
type cache struct {
	cluster   int64
	latest    int64 // in nanoseconds
	day, hour int64

	entities map[entityName]*usedRow
	routes   map[insight.Route]*usedRow
	members  map[membership]*stay
	findings map[string]findingRow // the open ones, by id
}

type entityName struct {
	kind sample.Kind
	name string
}

// usedRow is the row of an entity or a route.
type usedRow struct {
	id      int64
	topicID string // of an entity
	hour    int64  // in which it was last asked for
}

func (s *Store) cacheOf(t txn, c *insight.Cluster) (*cache, error) {
	day, hour := series.Floor(c.At.UnixMilli(), series.Day), series.Floor(c.At.UnixMilli(), series.Hour)
	if known := s.caches[c.Name]; known != nil && known.day == day {
		known.turnTo(hour)
		return known, nil
	}
	known := &cache{day: day, hour: hour, entities: map[entityName]*usedRow{}, routes: map[insight.Route]*usedRow{}}
	var err error
	if known.cluster, known.latest, err = addCluster(t, c.Name); err != nil {
		return nil, err
	}
	if known.members, err = loadMembers(t, known.cluster); err != nil {
		return nil, err
	}
	if known.findings, err = loadOpenFindings(t, known.cluster); err != nil {
		return nil, err
	}
	s.caches[c.Name] = known
	return known, nil
}

// turnTo forgets, as another hour begins, the names that the last did not use.
func (known *cache) turnTo(hour int64) {
	if hour == known.hour {
		return
	}
	maps.DeleteFunc(known.entities, func(_ entityName, row *usedRow) bool { return row.hour != known.hour })
	maps.DeleteFunc(known.routes, func(_ insight.Route, row *usedRow) bool { return row.hour != known.hour })
	known.hour = hour
}

func addCluster(t txn, name string) (id, latest int64, err error) {
	_, err = t.get(`INSERT INTO clusters (name) VALUES (?) ON CONFLICT DO UPDATE SET name = name RETURNING id, latest_ns`,
		args{name}, &id, &latest)
	return id, latest, err
}

// entityID returns the id under which a name's series are kept. A topic with
// another id starts anew; one whose id comes or goes is taken to be the same.
func (known *cache) entityID(t txn, kind sample.Kind, name, topicID string) (int64, error) {
	key := entityName{kind, name}
	if e, ok := known.entities[key]; ok && (topicID == "" || topicID == e.topicID) {
		e.hour = known.hour
		return e.id, nil
	}

	e := &usedRow{hour: known.hour}
	found, err := t.get(`
		UPDATE entities SET last_day = max(last_day, ?5), topic_id = iif(?4 = '', topic_id, ?4)
		WHERE cluster_id = ?1 AND kind = ?2 AND name = ?3 AND iif(?4 = '', NOT replaced, topic_id IN (?4, ''))
		RETURNING id, topic_id`,
		args{known.cluster, string(kind), name, topicID, known.day}, &e.id, &e.topicID)
	if !found && err == nil {
		_, err = t.get(`INSERT INTO entities (cluster_id, kind, name, topic_id, last_day) VALUES (?, ?, ?, ?, ?)
			RETURNING id, topic_id`,
			args{known.cluster, string(kind), name, topicID, known.day}, &e.id, &e.topicID)
	}
	if err != nil {
		return 0, err
	}
	known.entities[key] = e
	if topicID == "" {
		return e.id, nil
	}
	return e.id, t.exec(`UPDATE entities SET replaced = id <> ? WHERE cluster_id = ? AND kind = ? AND name = ?`,
		e.id, known.cluster, string(kind), name)
}

func (known *cache) routeID(t txn, r insight.Route) (int64, error) {
	if row := known.routes[r]; row != nil {
		row.hour = known.hour
		return row.id, nil
	}
	row := &usedRow{hour: known.hour}
	_, err := t.get(`
		INSERT INTO routes (cluster_id, `+routeColumns+`, last_day)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
		ON CONFLICT DO UPDATE SET last_day = max(last_day, excluded.last_day) RETURNING id`,
		args{
			known.cluster, string(r.Kind), r.Group, r.Topic, r.FromZone, r.ToZone,
			r.Team, string(r.Link), int64(r.Also), int64(r.Unchecked), int64(r.Evidence), known.day,
		}, &row.id)
	known.routes[r] = row
	return row.id, err
}
