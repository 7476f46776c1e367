package cost

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rackpulse/rackpulse/internal/insight"
)

// subject is the part of a route that does not depend on zones.
type subject struct {
	kind         insight.TrafficKind
	group, topic string
}

// volumes collects a cycle's traffic. It is quickest if the subjects come in the order of
// compareRoutes. Otherwise a route may appear more than once, until byRoute.
type volumes struct {
	list []insight.Traffic
	// The routes of the latest subject are at the end of list, from start on.
	latest subject
	start  int
}

// of returns the volume of a route, which is valid until the next call.
func (vs *volumes) of(s *subject, path *zonePath) *insight.Volume {
	if *s != vs.latest {
		vs.latest, vs.start = *s, len(vs.list)
	}
	cause, others := path.causes.split()
	for i := vs.start; i < len(vs.list); i++ {
		t := &vs.list[i]
		if t.FromZone == path.from && t.ToZone == path.to && t.Evidence == path.evidence &&
			t.Cause == cause && t.OtherCauses == others && t.Unchecked == path.causes.unchecked {
			return &t.Volume
		}
	}
	added := insight.Traffic{Route: insight.Route{
		Kind: s.kind, Group: s.group, Topic: s.topic, FromZone: path.from, ToZone: path.to,
		Cause: cause, OtherCauses: others, Unchecked: path.causes.unchecked, Evidence: path.evidence,
	}}
	at := len(vs.list)
	for at > vs.start && compareRoutes(&added.Route, &vs.list[at-1].Route) < 0 {
		at--
	}
	vs.list = slices.Insert(vs.list, at, added)
	return &vs.list[at].Volume
}

// byRoute returns each route once, in order. It overwrites vs.
func (vs *volumes) byRoute() []insight.Traffic {
	list, inOrder := vs.list, true
	for i := 1; i < len(list) && inOrder; i++ {
		inOrder = compareRoutes(&list[i-1].Route, &list[i].Route) < 0
	}
	if inOrder {
		return list
	}
	slices.SortFunc(list, func(a, b insight.Traffic) int { return compareRoutes(&a.Route, &b.Route) })
	sums := list[:0]
	for _, t := range list {
		if last := len(sums) - 1; last >= 0 && sums[last].Route == t.Route {
			sums[last].Add(t.Volume)
		} else {
			sums = append(sums, t)
		}
	}
	return sums
}

func compareRoutes(a, b *insight.Route) int {
	switch {
	case a.Kind != b.Kind:
		return cmp.Compare(a.Kind, b.Kind)
	case a.Group != b.Group:
		return strings.Compare(a.Group, b.Group)
	case a.Topic != b.Topic:
		return strings.Compare(a.Topic, b.Topic)
	case a.FromZone != b.FromZone:
		return strings.Compare(a.FromZone, b.FromZone)
	case a.ToZone != b.ToZone:
		return strings.Compare(a.ToZone, b.ToZone)
	}
	return cmp.Or(cmp.Compare(a.Evidence, b.Evidence), cmp.Compare(a.Cause, b.Cause), cmp.Compare(a.OtherCauses, b.OtherCauses), cmp.Compare(a.Unchecked, b.Unchecked))
}
