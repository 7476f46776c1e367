package cost

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rackpulse/rackpulse/internal/insight"
)

// volumes collects a cycle's traffic. A route may appear more than once.
type volumes []insight.Traffic

// add merges v into the same route if that is among the latest entries, which belong
// to the same topic. That is several times cheaper than hashing the route's names.
func (vs *volumes) add(route *insight.Route, v insight.Volume) {
	const latest = 12
	if v == (insight.Volume{}) {
		return
	}
	for i := len(*vs) - 1; i >= max(len(*vs)-latest, 0); i-- {
		if t := &(*vs)[i]; t.FromZone == route.FromZone && t.ToZone == route.ToZone && t.Route == *route {
			t.Add(v)
			return
		}
	}
	*vs = append(*vs, insight.Traffic{Route: *route, Volume: v})
}

// byRoute returns each route once, in order. It overwrites vs.
func (vs volumes) byRoute() []insight.Traffic {
	slices.SortFunc(vs, func(a, b insight.Traffic) int { return compareRoutes(&a.Route, &b.Route) })
	sums := vs[:0]
	for _, t := range vs {
		if last := len(sums) - 1; last >= 0 && sums[last].Route == t.Route {
			sums[last].Add(t.Volume)
		} else {
			sums = append(sums, t)
		}
	}
	return sums
}

// compareRoutes ignores the team: within one cycle, the other fields determine it.
func compareRoutes(a, b *insight.Route) int {
	switch {
	case a.Kind != b.Kind:
		return cmp.Compare(a.Kind, b.Kind)
	case a.Group != b.Group:
		return strings.Compare(a.Group, b.Group)
	case a.Topic != b.Topic:
		return strings.Compare(a.Topic, b.Topic)
	}
	return cmp.Or(strings.Compare(a.FromZone, b.FromZone), strings.Compare(a.ToZone, b.ToZone), cmp.Compare(a.Evidence, b.Evidence),
		cmp.Compare(a.Cause, b.Cause), cmp.Compare(a.OtherCauses, b.OtherCauses), cmp.Compare(a.Unchecked, b.Unchecked))
}
