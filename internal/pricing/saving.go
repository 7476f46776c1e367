package pricing

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/rackpulse/rackpulse/internal/attribution"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// Operators owns the savings that need a change to the brokers.
const Operators = "cluster operators"

// Savings is what could still be saved. No byte is in two of its items.
type Savings struct {
	Items []Saving // largest first
	// Monthly is the headline: the items' Monthly, summed. Possible is not in it.
	Monthly, Possible Cents
}

// Saving is one broken link, and what mending it is worth.
type Saving struct {
	Link insight.BrokenLink
	// Group is set for a client's link and Topic for a missing replica. With
	// neither, the link is the whole cluster's.
	Group, Topic string
	Owner        string   // a team, or Operators
	Groups       []string // whose reading would stay in its zone, sorted

	// Monthly rests on measured or inferred traffic alone, and is net of Added.
	// Possible is the expected worth of the traffic whose evidence is unknown.
	Monthly, Possible Cents
	Added             Cents // a month, for the replication that the fix brings
	// Known and Unknown are the traffic behind Monthly and Possible.
	Known, Unknown Line

	Remedy
}

// Savings ranks the broken links of the bill that c shows to be broken still. A
// route goes to the first link that it waits for, and the remedy names the others.
func (b *Bill) Savings(c *insight.Cluster) Savings {
	now := newPresent(c)
	claims := b.claims(now)

	// Sharing out the avoidable line keeps rounding from saving more than it holds.
	unclaimed := Line{Billed: b.Avoidable.Billed}
	var parts []*Line
	for _, claimed := range claims {
		claimed.known.settle(b.Price, b.Observed)
		claimed.unknown.settle(b.Price, b.Observed)
		parts, unclaimed.Billed = append(parts, &claimed.known), unclaimed.Billed-claimed.known.Billed
	}
	b.Avoidable.divide(append(parts, &unclaimed))

	writes := sync.OnceValue(func() map[string]int64 { return writesOf(b.everyTeams) })
	var all Savings
	for _, claimed := range claims {
		if s := b.appraise(claimed, now, writes); s.Monthly > 0 || s.Possible > 0 {
			all.Items = append(all.Items, s)
			all.Monthly += s.Monthly
			all.Possible += s.Possible
		}
	}
	slices.SortFunc(all.Items, func(x, y Saving) int {
		return cmp.Or(cmp.Compare(y.Monthly, x.Monthly), cmp.Compare(y.Possible, x.Possible),
			cmp.Compare(x.Group, y.Group), cmp.Compare(x.Topic, y.Topic), cmp.Compare(x.Link, y.Link))
	})
	return all
}

// target is the one thing that a fix changes.
type target struct {
	link         insight.BrokenLink
	group, topic string
}

func targetOf(link insight.BrokenLink, r *insight.Route) target {
	switch link {
	case insight.NoClientRack, insight.WrongClientRack:
		return target{link: link, group: r.Group}
	case insight.NoLocalReplica:
		return target{link: link, topic: r.Topic}
	}
	return target{link: link}
}

// claim gathers the routes of one target.
type claim struct {
	target
	known, unknown Line
	team           string
	groups         map[string]*hindrances
}

// hindrances are the other links that stand between a group and a saving.
type hindrances struct{ broken, unchecked insight.Links }

func (b *Bill) claims(now *present) (claims []*claim) {
	byTarget := map[target]*claim{}
	for i := range b.Routes {
		t := &b.Routes[i]
		if !reads(&t.Route) || t.CrossZone == 0 {
			continue
		}
		broken := now.stillBroken(&t.Route)
		if len(broken) == 0 {
			continue
		}
		where := targetOf(broken[0], &t.Route)
		if byTarget[where] == nil {
			byTarget[where] = &claim{target: where, team: t.Team, groups: map[string]*hindrances{}}
			claims = append(claims, byTarget[where])
		}
		byTarget[where].add(t, broken[1:], &b.Price)
	}
	return claims
}

func (c *claim) add(t *insight.Traffic, alsoBroken []insight.BrokenLink, p *Price) {
	h := at(c.groups, t.Group)
	h.broken |= insight.LinksOf(alsoBroken...)
	h.unchecked |= t.Unchecked
	if t.Evidence == cluster.Unknown {
		c.unknown.add(t, p)
	} else {
		c.known.add(t, p)
	}
}

func (b *Bill) appraise(c *claim, now *present, writes func() map[string]int64) Saving {
	s := Saving{
		Link: c.link, Group: c.group, Topic: c.topic, Owner: Operators,
		Groups: slices.Sorted(maps.Keys(c.groups)), Known: c.known, Unknown: c.unknown,
	}
	switch s.Link {
	case insight.NoClientRack, insight.WrongClientRack:
		s.Owner = c.team
		if g := now.Group(s.Group); g != nil && attribution.Attributed(g.Team) {
			s.Owner = g.Team
		}
	case insight.NoLocalReplica:
		copied := float64(writes()[s.Topic]) * now.replicasShort(s.Topic)
		s.Added = Round(monthly(copied*b.Price.rate(insight.Replication), b.Observed))
	}
	net := s.Known.MonthlyCents - s.Added
	s.Monthly, s.Possible = max(net, 0), max(s.Unknown.MonthlyCents+min(net, 0), 0)

	s.Remedy = now.remedy(&s, b.Price.Currency)
	s.Steps = append(s.Steps, now.furtherSteps(&s, c.groups)...)
	return s
}

// writesOf returns the bytes produced to each topic. Where those were not
// counted, what its busiest group fetched stands in.
func writesOf(routes []insight.Traffic) map[string]int64 {
	type reading struct{ group, topic string }
	produced, fetched := map[string]int64{}, map[reading]int64{}
	for i := range routes {
		switch t := &routes[i]; t.Kind {
		case insight.Produce:
			produced[t.Topic] += t.Bytes
		case insight.Fetch:
			fetched[reading{t.Group, t.Topic}] += t.Bytes
		}
	}
	writes := map[string]int64{}
	for r, bytes := range fetched {
		writes[r.topic] = cmp.Or(produced[r.topic], max(writes[r.topic], bytes))
	}
	return writes
}
