package store

import (
	"cmp"
	"slices"
	"sync"
	"unique"

	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/store/internal/record"
	"github.com/rackpulse/rackpulse/store/internal/tally"
)

const routeColumns = `kind, group_name, topic, from_zone, to_zone, team, link, also, unchecked, evidence`

// routeNames keeps the routes that were last read, since scanning their table takes
// far longer than summing a month of cost. It is safe for concurrent use.
type routeNames struct {
	mu        sync.Mutex
	byCluster map[int64]*routeList
}

// routeList never changes once made.
type routeList struct {
	ids    []int64         // in order
	places []int32         // of each id's route, in routes
	routes []insight.Route // by their columns
}

// of returns a list that names the entries, none of which is from before that day.
// A row's name never changes and its id is never reused, so any list that has the
// ids will do. Routes that fell out of use before the day are not read.
func (n *routeNames) of(t txn, cluster, day int64, entries []tally.Entry) (*routeList, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if list := n.byCluster[cluster]; list != nil && list.has(entries) {
		return list, nil
	}
	list, err := readRoutes(t, cluster, day)
	if err != nil {
		return nil, err
	}
	if n.byCluster == nil {
		n.byCluster = map[int64]*routeList{}
	}
	n.byCluster[cluster] = list
	return list, nil
}

func readRoutes(t txn, cluster, day int64) (*routeList, error) {
	var (
		list     = &routeList{}
		id       int64
		r        insight.Route
		evidence uint8
	)
	err := t.each(`SELECT id, `+routeColumns+` FROM routes WHERE cluster_id = ? AND last_day >= ? ORDER BY `+routeColumns, args{cluster, day}, func() {
		r.Evidence = record.Evidence(evidence)
		r.Kind, r.Link = shared(r.Kind), shared(r.Link)
		r.Group, r.Topic, r.Team, r.FromZone, r.ToZone = shared(r.Group), shared(r.Topic), shared(r.Team), shared(r.FromZone), shared(r.ToZone)
		list.ids, list.places = append(list.ids, id), append(list.places, int32(len(list.routes)))
		list.routes = append(list.routes, r)
	}, &id, &r.Kind, &r.Group, &r.Topic, &r.FromZone, &r.ToZone, &r.Team, &r.Link, &r.Also, &r.Unchecked, &evidence)

	slices.SortFunc(list.places, func(a, b int32) int { return cmp.Compare(list.ids[a], list.ids[b]) })
	slices.Sort(list.ids)
	list.routes = slices.Clone(list.routes) // without the room that appending left
	return list, err
}

// shared lets equal names use one copy, which also makes them quick to compare.
func shared[S ~string](name S) S { return unique.Make(name).Value() }

// has takes entries in the order of their ids.
func (l *routeList) has(entries []tally.Entry) bool {
	found := 0
	for _, id := range l.ids {
		if found < len(entries) && entries[found].Route == id {
			found++
		}
	}
	return found == len(entries)
}

// name returns the entries with their routes, in the order of the routes' columns.
func (l *routeList) name(entries []tally.Entry) []insight.Traffic {
	volumes := make([]*insight.Volume, len(l.routes))
	at := 0
	for i := range entries {
		for at < len(l.ids) && l.ids[at] < entries[i].Route {
			at++
		}
		if at < len(l.ids) && l.ids[at] == entries[i].Route {
			volumes[l.places[at]] = &entries[i].Volume
		}
	}
	named := slices.Grow([]insight.Traffic(nil), len(entries))
	for place, volume := range volumes {
		if volume != nil {
			named = append(named, insight.Traffic{Route: l.routes[place], Volume: *volume})
		}
	}
	return named
}
