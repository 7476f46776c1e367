package pricing

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/attribution"
	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// Bill is the priced traffic of a time range, broken down in several ways. Each breakdown sums to
// Total, in bytes and in cents, and lists its most expensive line first.
type Bill struct {
	Price Price
	Coverage
	Routes []insight.Traffic // the billed routes, each with its team and service; read-only
	Total  Line

	Teams    []Line
	Services []Line // named by attribution.Service.String, or attribution.Unattributed
	Kinds    []Line // named by an insight.TrafficKind
	Flows    []Flow

	Groups  []Line // a group's fetch and replay
	NoGroup Line   // traffic that is not a group's reading
	Topics  []Line
	NoTopic Line // traffic with no topic

	allRoutes []insight.Traffic       // Routes, before the bill was narrowed to one team
	buckets   []history.TrafficBucket // of all routes
	rounder   rounder                 // a part begins with a copy of the whole bill's
}

// Flow is the traffic from one zone to another. A zone is empty where it is unknown.
type Flow struct {
	From, To string
	Line
}

// BillFor prices one team's traffic, or all traffic if team is empty. A route keeps the team and
// service that it had at the time; one that had none gets the current one from c. A team's total
// equals its line in the whole bill, to the cent.
func (p Price) BillFor(c *insight.Cluster, traffic history.Traffic, team string) Bill {
	b := p.billByTeam(c, traffic)
	b.groupByGroup()
	b.addOtherBreakdowns(c)
	return b.ForTeam(c, team)
}

// billByTeam prices all traffic, broken down only by team.
func (p Price) billByTeam(c *insight.Cluster, traffic history.Traffic) Bill {
	b := Bill{Price: p, Coverage: coverageOf(traffic), Routes: withOwners(c, traffic.Routes), buckets: traffic.Buckets, rounder: rounder{}}
	b.allRoutes = b.Routes
	for i := range b.Routes {
		b.Total.add(&b.Routes[i], &p)
	}
	b.Total.computeCost(p, b.Observed)
	b.groupByTeam()
	return b
}

// ForTeam returns one team's part of a whole bill, or all of it if team is empty.
func (b *Bill) ForTeam(c *insight.Cluster, team string) Bill {
	if team == "" {
		return *b
	}
	part := b.narrow(team)
	part.rounder = maps.Clone(b.rounder)
	part.groupByGroup()
	part.addOtherBreakdowns(c)
	return part
}

// narrow returns a team's part of the bill, with no breakdown.
func (b *Bill) narrow(team string) Bill {
	part := Bill{Price: b.Price, Coverage: b.Coverage, allRoutes: b.allRoutes, buckets: b.buckets}
	if i := slices.IndexFunc(b.Teams, func(l Line) bool { return l.Name == team }); i >= 0 {
		part.Total, part.Teams = b.Teams[i], []Line{b.Teams[i]}
	}
	part.Routes = make([]insight.Traffic, 0, part.Total.Routes)
	for i := range b.Routes {
		if t := &b.Routes[i]; t.Team == team {
			part.Routes = append(part.Routes, *t)
		}
	}
	return part
}

func (b *Bill) addOtherBreakdowns(c *insight.Cluster) {
	b.groupByService()
	b.groupByKind()
	b.groupByTopic(c)
	b.groupByZones()
}

// Known reports whether the total is known: some time was observed and, if there was any traffic,
// the size of some of it is known.
func (b *Bill) Known() bool { return b.Observed > 0 && (b.Total.Routes == 0 || b.Total.Sized()) }

// isRead reports whether a route is a consumer group's reading.
func isRead(r *insight.Route) bool {
	return r.Kind == insight.Fetch || r.Kind == insight.Replay || r.Kind == ""
}

// ownerKey is all that a route's present owner depends on.
type ownerKey struct {
	streamName
	team    string
	service attribution.Service
}

// withOwners returns the routes with every kind, team and service filled in. It copies the slice
// only if a route changes.
func withOwners(c *insight.Cluster, routes []insight.Traffic) []insight.Traffic {
	var (
		copied  bool
		last    ownerKey
		team    string
		service attribution.Service
	)
	for i := range routes {
		r := &routes[i].Route
		if key := (ownerKey{streamOf(r), r.Team, r.Service}); i == 0 || key != last { // a stream has a route for each zone
			last, team, service = key, c.TeamOfRoute(r), c.ServiceOfRoute(r)
		}
		kind := cmp.Or(r.Kind, insight.Fetch)
		if kind != r.Kind || team != r.Team || service != r.Service {
			if !copied {
				routes, copied = slices.Clone(routes), true
			}
			routes[i].Kind, routes[i].Team, routes[i].Service = kind, team, service
		}
	}
	return routes
}

// Coverage says how much of a range was observed. Unobserved time is in no figure.
type Coverage struct {
	Range                history.Range
	Observed, Unobserved time.Duration
	// Gaps are the runs of whole hours with no observation, or of whole days for old data. Unobserved
	// also counts shorter breaks.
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
