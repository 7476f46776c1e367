package store

import (
	"cmp"
	"slices"
	"unique"

	"golang.org/x/sync/semaphore"

	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/store/internal/record"
	"github.com/rackpulse/rackpulse/store/internal/tally"
	"github.com/rackpulse/rackpulse/store/internal/txn"
)

const routeColumns = `kind, group_name, topic, from_zone, to_zone, team, namespace, service, link, also, unchecked, evidence`

// routeCache holds the routes that were last read, since scanning their table takes
// far longer than summing a month of cost. It is safe for concurrent use.
type routeCache struct {
	lock      *semaphore.Weighted // held during reads, so a wait for it must be able to end
	byCluster map[int64]*routeList
}

// routeList is immutable.
type routeList struct {
	ids    []int64         // ascending
	routes []insight.Route // of each id
	order  []int32         // indexes into routes, sorted by compareRoutes
	added  int             // routes appended since the last full read
}

// listFor returns a list that has the routes of all entries, none of which is older
// than day. A route never changes and its id is never reused, so any list that has
// the ids is valid. Routes last used before day are not read.
func (c *routeCache) listFor(t *txn.Tx, cluster, day int64, entries []tally.Entry) *routeList {
	if err := c.lock.Acquire(t.Context(), 1); err != nil {
		t.Fail(err)
		return &routeList{}
	}
	defer c.lock.Release(1)
	list := cmp.Or(c.byCluster[cluster], &routeList{})
	if list.has(entries) {
		return list
	}
	// Usually only new routes are missing. An occasional full read drops the unused ones.
	if 2*list.added < len(list.ids) {
		list = list.readNewer(t, cluster, day)
	}
	if !list.has(entries) {
		list = new(routeList).readNewer(t, cluster, day)
		list.added = 0
	}
	if t.Err() == nil {
		c.byCluster[cluster] = list
	}
	return list
}

// readNewer returns a list that also has the routes whose ids come after l's.
func (l *routeList) readNewer(t *txn.Tx, cluster, day int64) *routeList {
	var (
		id, last int64
		ids      []int64
		routes   []insight.Route
		r        insight.Route
		evidence uint8
	)
	if len(l.ids) > 0 {
		last = l.ids[len(l.ids)-1]
	}
	for range t.Rows(`SELECT id, `+routeColumns+` FROM routes NOT INDEXED WHERE id > ? AND cluster_id = ? AND last_day >= ? ORDER BY id`,
		args{last, cluster, day}, &id, &r.Kind, &r.Group, &r.Topic, &r.FromZone, &r.ToZone, &r.Team,
		&r.Service.Namespace, &r.Service.Name, &r.Cause, &r.OtherCauses, &r.Unchecked, &evidence) {
		r.Evidence = record.Evidence(evidence)
		r.Kind, r.Cause = intern(r.Kind), intern(r.Cause)
		r.Group, r.Topic, r.Team, r.FromZone, r.ToZone = intern(r.Group), intern(r.Topic), intern(r.Team), intern(r.FromZone), intern(r.ToZone)
		r.Service.Namespace, r.Service.Name = intern(r.Service.Namespace), intern(r.Service.Name)
		ids, routes = append(ids, id), append(routes, r)
	}

	list := &routeList{slices.Concat(l.ids, ids), slices.Concat(l.routes, routes), slices.Clone(l.order), l.added + len(ids)}
	for i := len(l.ids); i < len(list.ids); i++ {
		list.order = append(list.order, int32(i))
	}
	slices.SortFunc(list.order, func(a, b int32) int { return compareRoutes(&list.routes[a], &list.routes[b]) })
	return list
}

func compareRoutes(a, b *insight.Route) int {
	if order := cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Group, b.Group), cmp.Compare(a.Topic, b.Topic)); order != 0 {
		return order
	}
	return cmp.Or(cmp.Compare(a.FromZone, b.FromZone), cmp.Compare(a.ToZone, b.ToZone), cmp.Compare(a.Team, b.Team),
		cmp.Compare(a.Service.Namespace, b.Service.Namespace), cmp.Compare(a.Service.Name, b.Service.Name),
		cmp.Compare(a.Cause, b.Cause), cmp.Compare(a.OtherCauses, b.OtherCauses), cmp.Compare(a.Unchecked, b.Unchecked), cmp.Compare(a.Evidence, b.Evidence))
}

// intern makes equal names share memory, which also makes them fast to compare.
func intern[S ~string](name S) S { return unique.Make(name).Value() }

// has reports whether l has the route of every entry. They must be sorted by id.
func (l *routeList) has(entries []tally.Entry) bool {
	found := 0
	for _, id := range l.ids {
		if found < len(entries) && entries[found].Route == id {
			found++
		}
	}
	return found == len(entries)
}

// traffic joins the entries with their routes, sorted by compareRoutes.
func (l *routeList) traffic(entries []tally.Entry) []insight.Traffic {
	volumes := make([]*insight.Volume, len(l.routes))
	at := 0
	for i := range entries {
		for at < len(l.ids) && l.ids[at] < entries[i].Route {
			at++
		}
		if at < len(l.ids) && l.ids[at] == entries[i].Route {
			volumes[at] = &entries[i].Volume
		}
	}
	named := slices.Grow([]insight.Traffic(nil), len(entries))
	for _, at := range l.order {
		if volumes[at] != nil {
			named = named[:len(named)+1]
			t := &named[len(named)-1]
			t.Route, t.Volume = l.routes[at], *volumes[at]
		}
	}
	return named
}

// where returns the ids of the routes that keep selects, ascending.
func (l *routeList) where(keep func(insight.Route) bool) (ids []int64) {
	for i, id := range l.ids {
		if keep(l.routes[i]) {
			ids = append(ids, id)
		}
	}
	return ids
}
