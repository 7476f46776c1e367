package pricing

import (
	"cmp"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/team"
)

// Bill is the traffic of a range, priced and cut several ways. Each cut sums to
// Total, in bytes and in cents, and has its dearest line first.
type Bill struct {
	Price Price
	Coverage
	Routes []insight.Traffic // those behind the bill, each with its team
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

	writes map[string]int64 // by topic, whichever team's they are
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
	b := Bill{Price: p, Coverage: coverageOf(traffic), Routes: attribute(c, traffic.Routes)}
	b.writes = writesOf(b.Routes)
	for i := range b.Routes {
		b.Total.add(&b.Routes[i], p)
	}
	b.Total.settle(p, b.Observed)
	b.Teams, _ = b.cut(func(r *insight.Route) (string, bool) { return r.Team, true })

	if only != "" {
		b.Routes = slices.DeleteFunc(b.Routes, func(t insight.Traffic) bool { return t.Team != only })
		b.Teams = slices.DeleteFunc(b.Teams, func(l Line) bool { return l.Name != only })
		b.Total = Line{}
		if len(b.Teams) > 0 {
			b.Total = b.Teams[0]
		}
	}
	b.Kinds, _ = b.cut(func(r *insight.Route) (string, bool) { return string(r.Kind), true })
	b.Groups, b.NoGroup = b.cut(func(r *insight.Route) (string, bool) { return r.Group, reads(r) })
	b.Topics, b.NoTopic = b.cut(func(r *insight.Route) (string, bool) { return r.Topic, r.Topic != "" })
	b.cutByZones()
	b.cutByAvoidability()
	return b
}

// totalFor is the Total of BillFor, but for its cents, at a fraction of the work.
func (p Price) totalFor(c *insight.Cluster, traffic history.Traffic, only string) (total Line) {
	for _, t := range traffic.Routes {
		if attributeRoute(c, &t.Route); only == "" || t.Team == only {
			total.add(&t, p)
		}
	}
	total.settle(p, traffic.Observed)
	return total
}

// reads reports whether a route is a group's reading.
func reads(r *insight.Route) bool { return r.Kind == insight.Fetch || r.Kind == insight.Replay }

func attribute(c *insight.Cluster, routes []insight.Traffic) []insight.Traffic {
	routes = slices.Clone(routes)
	for i := range routes {
		attributeRoute(c, &routes[i].Route)
	}
	return routes
}

func attributeRoute(c *insight.Cluster, r *insight.Route) {
	r.Kind = cmp.Or(r.Kind, insight.Fetch)
	if !attributed(r.Team) {
		r.Team = teamToday(c, r)
	}
}

func attributed(name string) bool { return name != "" && name != team.Unattributed }

func teamToday(c *insight.Cluster, r *insight.Route) string {
	switch {
	case reads(r):
		// A live group may be a team's by its client ids, which a route lacks.
		if g := c.Group(r.Group); g != nil && attributed(g.Team) {
			return g.Team
		}
		return c.Teams.OfGroup(r.Group)
	case r.Topic != "":
		return c.Teams.OfTopic(r.Topic)
	}
	return team.Unattributed
}

// cut makes a line for each name, and one of the routes that have none.
func (b *Bill) cut(nameOf func(*insight.Route) (string, bool)) (named []Line, rest Line) {
	var drafts []*draftLine
	var draft *draftLine
	byName := map[string]*draftLine{}
	for i := range b.Routes {
		t := &b.Routes[i]
		name, ok := nameOf(&t.Route)
		if !ok {
			rest.add(t, b.Price)
			continue
		}
		if draft == nil || draft.Name != name { // routes come in runs
			if draft = byName[name]; draft == nil {
				draft = &draftLine{Line: Line{Name: name}}
				byName[name], drafts = draft, append(drafts, draft)
			}
		}
		draft.add(t, b.Price)
		draft.credit(t.Team, t.Bytes)
	}
	slices.SortFunc(drafts, func(x, y *draftLine) int { return dearestFirst(x.Line, y.Line) })
	named = slices.Grow(named, len(drafts))
	for _, draft := range drafts {
		named = append(named, draft.Line)
	}

	parts := make([]*Line, 0, len(named)+1)
	for i := range named {
		parts = append(parts, &named[i])
	}
	b.settle(append(parts, &rest)...)
	return named, rest
}

// draftLine is a line that is still finding its team.
type draftLine struct {
	Line
	shares []teamShare
	most   int64
}

type teamShare struct {
	team  string
	bytes int64
}

func (d *draftLine) credit(team string, bytes int64) {
	i := slices.IndexFunc(d.shares, func(s teamShare) bool { return s.team == team })
	if i < 0 {
		i, d.shares = len(d.shares), append(d.shares, teamShare{team: team})
	}
	if d.shares[i].bytes += bytes; d.Team == "" || d.shares[i].bytes > d.most {
		d.Team, d.most = team, d.shares[i].bytes
	}
}

func (b *Bill) cutByZones() {
	type zonePair struct{ from, to string }
	lines := map[zonePair]*Line{}
	for i := range b.Routes {
		t := &b.Routes[i]
		at(lines, zonePair{t.FromZone, t.ToZone}).add(t, b.Price)
	}
	for pair, line := range lines {
		b.Flows = append(b.Flows, Flow{pair.from, pair.to, *line})
	}
	slices.SortFunc(b.Flows, func(x, y Flow) int {
		return cmp.Or(dearestFirst(x.Line, y.Line), cmp.Compare(x.From, y.From), cmp.Compare(x.To, y.To))
	})

	parts := make([]*Line, len(b.Flows))
	for i := range b.Flows {
		parts[i] = &b.Flows[i].Line
	}
	b.settle(parts...)
}

func (b *Bill) cutByAvoidability() {
	for i := range b.Routes {
		switch t := &b.Routes[i]; {
		case reads(&t.Route) && t.Link != "" && t.Evidence != cluster.Unknown:
			b.Avoidable.add(t, b.Price)
		case reads(&t.Route) || t.Kind == insight.Unexplained:
			b.Undetermined.add(t, b.Price)
		default:
			b.Unavoidable.add(t, b.Price)
		}
	}
	b.settle(&b.Avoidable, &b.Unavoidable, &b.Undetermined)
}

// settle prices the lines of one cut.
func (b *Bill) settle(parts ...*Line) {
	for _, part := range parts {
		part.settle(b.Price, b.Observed)
	}
	b.Total.divide(parts)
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
