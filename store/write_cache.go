package store

import (
	"maps"

	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/store/internal/sample"
	"github.com/rackpulse/rackpulse/store/internal/series"
	"github.com/rackpulse/rackpulse/store/internal/txn"
)

// writeCache holds what the writer knows of one cluster's rows, so that a cycle
// repeats no query and writes only what changed. It is rebuilt each day, which
// updates last_day of every name that is still in use.
type writeCache struct {
	cluster   int64
	latest    int64 // in nanoseconds
	day, hour int64

	chain    *openChain // nil until a cycle starts one
	entities map[entityName]*cachedEntity
	routes   map[insight.Route]*cachedRow
	members  map[membershipKey]*openMembership
	findings map[string]findingRow // the open ones, by id
}

type entityName struct {
	kind sample.Kind
	name string
}

// cachedRow is the cached row of an entity or a route.
type cachedRow struct {
	id   int64
	hour int64 // when it was last used
}

type cachedEntity struct {
	cachedRow
	topicID string
}

// cacheOf returns the cache for c's cluster and time. If the transaction fails, write
// discards it.
func (s *Store) cacheOf(t *txn.Tx, c *insight.Cluster) *writeCache {
	day, hour := series.Floor(c.At.UnixMilli(), series.Day), series.Floor(c.At.UnixMilli(), series.Hour)
	if cache := s.caches[c.Name]; cache != nil && cache.day == day {
		cache.startHour(hour)
		return cache
	}
	cluster, latest := addCluster(t, c.Name)
	s.caches[c.Name] = &writeCache{
		cluster: cluster, latest: latest, day: day, hour: hour,
		members: loadMembers(t, cluster), findings: loadOpenFindings(t, cluster),
		entities: map[entityName]*cachedEntity{}, routes: map[insight.Route]*cachedRow{},
	}
	return s.caches[c.Name]
}

// startHour evicts the names that the previous hour did not use.
func (cache *writeCache) startHour(hour int64) {
	if hour == cache.hour {
		return
	}
	maps.DeleteFunc(cache.entities, func(_ entityName, row *cachedEntity) bool { return row.hour != cache.hour })
	maps.DeleteFunc(cache.routes, func(_ insight.Route, row *cachedRow) bool { return row.hour != cache.hour })
	cache.hour = hour
}

func addCluster(t *txn.Tx, name string) (id, latest int64) {
	t.Get(`INSERT INTO clusters (name) VALUES (?) ON CONFLICT DO UPDATE SET name = name RETURNING id, latest_ns`,
		args{name}, &id, &latest)
	return id, latest
}

// entityID returns the id under which a name's series are stored. A topic with a
// different topic id gets a new entity; one that gains or loses its id keeps the old.
func (cache *writeCache) entityID(t *txn.Tx, kind sample.Kind, name, topicID string) int64 {
	key := entityName{kind, name}
	if e, ok := cache.entities[key]; ok && (topicID == "" || topicID == e.topicID) {
		e.hour = cache.hour
		return e.id
	}

	e, values := &cachedEntity{cachedRow: cachedRow{hour: cache.hour}}, args{cache.cluster, string(kind), name, topicID, cache.day}
	found := t.Get(`
		UPDATE entities SET last_day = max(last_day, ?5), topic_id = iif(?4 = '', topic_id, ?4)
		WHERE cluster_id = ?1 AND kind = ?2 AND name = ?3 AND iif(?4 = '', NOT replaced, topic_id IN (?4, ''))
		RETURNING id, topic_id`, values, &e.id, &e.topicID)
	if !found {
		t.Get(`INSERT INTO entities (cluster_id, kind, name, topic_id, last_day) VALUES (?, ?, ?, ?, ?)
			RETURNING id, topic_id`, values, &e.id, &e.topicID)
	}
	if topicID != "" {
		t.Exec(`UPDATE entities SET replaced = id <> ? WHERE cluster_id = ? AND kind = ? AND name = ?`,
			e.id, cache.cluster, string(kind), name)
	}
	cache.entities[key] = e
	return e.id
}

func (cache *writeCache) routeID(t *txn.Tx, r insight.Route) int64 {
	if row := cache.routes[r]; row != nil {
		row.hour = cache.hour
		return row.id
	}
	row := &cachedRow{hour: cache.hour}
	t.Get(`
		INSERT INTO routes (cluster_id, `+routeColumns+`, last_day)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
		ON CONFLICT DO UPDATE SET last_day = max(last_day, excluded.last_day) RETURNING id`,
		args{
			cache.cluster, string(r.Kind), r.Group, r.Topic, r.FromZone, r.ToZone,
			r.Team, r.Service.Namespace, r.Service.Name,
			string(r.Cause), int64(r.OtherCauses), int64(r.Unchecked), int64(r.Evidence), cache.day,
		}, &row.id)
	cache.routes[r] = row
	return row.id
}
