package pricing

import (
	"cmp"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// Bill is the traffic of a range, priced and cut several ways. Each cut sums to
// Total, in bytes and in cents, and has its dearest line first.
type Bill struct {
	Price Price
	Coverage
	Routes []insight.Traffic // those behind the bill, each with its team; not to be changed
	Total  Line

	Teams []Line
	Kinds []Line // named by an insight.TrafficKind
	Flows []Flow

	Groups  []Line // a group's fetch and replay
	NoGroup Line   // the rest of that cut
	Topics  []Line
	NoTopic Line // the rest of that cut

	// Avoidable is reading that is known to have crossed for a broken link.
	// Unavoidable is what no consumer setting keeps in its zone: producing,
	// replication and monitoring. Undetermined is the rest.
	Avoidable, Unavoidable, Undetermined Line

	everyTeams []insight.Traffic // Routes, before the bill was narrowed to one team
}

// Flow is the traffic from one zone to another. A zone is empty where it is unknown.
type Flow struct {
	From, To string
	Line
}

// Bill prices all of traffic. A route with no team is unattributed.
func (p Price) Bill(traffic history.Traffic) Bill {
	return p.BillFor(&insight.Cluster{}, traffic, "")
}

// BillFor prices the traffic of one team, or of all if only is empty. A route
// keeps the team that it had at the time; one that had none gets today's, from c.
// A team's total is, to the cent, its line in the bill of all.
func (p Price) BillFor(c *insight.Cluster, traffic history.Traffic, only string) Bill {
	b := p.Brief(c, traffic, only)
	b.Kinds, _ = b.cut(func(r *insight.Route) (string, bool) { return string(r.Kind), true })
	b.Topics, b.NoTopic = b.cut(func(r *insight.Route) (string, bool) { return r.Topic, r.Topic != "" })
	b.cutByZones()
	b.cutByAvoidability()
	return b
}

// Brief is BillFor with only the cuts by team and by group, at half the work.
func (p Price) Brief(c *insight.Cluster, traffic history.Traffic, only string) Bill {
	b := Bill{Price: p, Coverage: coverageOf(traffic), Routes: attribute(c, traffic.Routes)}
	b.everyTeams = b.Routes
	for i := range b.Routes {
		b.Total.add(&b.Routes[i], &p)
	}
	b.Total.settle(p, b.Observed)
	b.Teams, _ = b.cut(func(r *insight.Route) (string, bool) { return r.Team, true })
	if only != "" {
		b.narrow(only)
	}
	b.Groups, b.NoGroup = b.cut(func(r *insight.Route) (string, bool) { return r.Group, reads(r) })
	return b
}

func (b *Bill) narrow(team string) {
	b.Teams = slices.DeleteFunc(b.Teams, func(l Line) bool { return l.Name != team })
	b.Total = Line{}
	if len(b.Teams) > 0 {
		b.Total = b.Teams[0]
	}
	b.Routes = make([]insight.Traffic, 0, b.Total.Routes)
	for i := range b.everyTeams {
		if t := &b.everyTeams[i]; t.Team == team {
			b.Routes = append(b.Routes, *t)
		}
	}
}

// reads reports whether a route is a group's reading.
func reads(r *insight.Route) bool {
	return r.Kind == insight.Fetch || r.Kind == insight.Replay || r.Kind == ""
}

// attribute returns the routes, each with a kind and a team. It copies them only if
// one must change.
func attribute(c *insight.Cluster, routes []insight.Traffic) []insight.Traffic {
	copied := false
	for i := range routes {
		r := &routes[i].Route
		if kind, team := cmp.Or(r.Kind, insight.Fetch), c.TeamOfRoute(r); kind != r.Kind || team != r.Team {
			if !copied {
				routes, copied = slices.Clone(routes), true
			}
			routes[i].Kind, routes[i].Team = kind, team
		}
	}
	return routes
}

// Coverage says how much of a range was watched. The rest is in no figure.
type Coverage struct {
	Range                history.Range
	Observed, Unobserved time.Duration
	// Gaps are the runs of whole hours, or days once old, with no observation.
	// Unobserved counts the shorter breaks too.
	Gaps []history.Range
}

func coverageOf(t history.Traffic) Coverage {
	c := Coverage{Range: t.Range, Observed: t.Observed, Unobserved: max(t.Range.To.Sub(t.Range.From)-t.Observed, 0)}
	next := t.Range.From
	skipTo := func(start time.Time) {
		if start.After(next) {
			c.Gaps = append(c.Gaps, history.Range{From: next, To: start})
		}
	}
	for _, b := range t.Buckets {
		if b.Observed > 0 {
			skipTo(b.Start)
			next = b.Start.Add(b.Length)
		}
	}
	skipTo(t.Range.To)
	return c
}
