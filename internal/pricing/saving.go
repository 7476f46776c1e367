package pricing

import (
	"cmp"
	"math"
	"slices"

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

// Savings ranks the broken links of the bill that c shows to be broken still.
func (b *Bill) Savings(c *insight.Cluster) Savings {
	now := newPresent(c)
	found := map[target]*Saving{}
	claim := func(t insight.Traffic) {
		where := targetOf(&t.Route)
		if t.CrossZone == 0 || now.mended(where) {
			return
		}
		s := at(found, where)
		s.Groups, s.Owner = append(s.Groups, t.Group), cmp.Or(s.Owner, t.Team)
		if t.Evidence == cluster.Unknown {
			s.Unknown.add(&t, b.Price)
		} else {
			s.Known.add(&t, b.Price)
		}
	}
	for _, t := range b.Routes {
		if !reads(&t.Route) || t.Link == "" || now.gone(&t.Route) {
			continue
		}
		reach := now.reach(t.Topic, t.FromZone, t.ToZone)
		if t.Link == insight.NoLocalReplica {
			if reach < 1 || !now.placed(t.Topic, t.FromZone) {
				claim(t)
			}
			continue
		}
		// No rack or selector helps where the reader's zone holds no replica.
		stranded := t
		stranded.Link = insight.NoLocalReplica
		t.Volume, stranded.Volume = split(t.Volume, reach)
		claim(t)
		claim(stranded)
	}

	var all Savings
	for where, s := range found {
		b.appraise(s, where, now)
		if s.Monthly > 0 || s.Possible > 0 {
			all.Items = append(all.Items, *s)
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

func targetOf(r *insight.Route) target {
	switch r.Link {
	case insight.NoClientRack, insight.WrongClientRack:
		return target{link: r.Link, group: r.Group}
	case insight.NoLocalReplica:
		return target{link: r.Link, topic: r.Topic}
	}
	return target{link: r.Link}
}

func split(v insight.Volume, share float64) (part, rest insight.Volume) {
	of := func(n int64) (int64, int64) {
		taken := int64(math.Round(float64(n) * share))
		return taken, n - taken
	}
	part.Bytes, rest.Bytes = of(v.Bytes)
	part.CrossZone, rest.CrossZone = of(v.CrossZone)
	part.CrossZoneLow, rest.CrossZoneLow = of(v.CrossZoneLow)
	part.CrossZoneHigh, rest.CrossZoneHigh = of(v.CrossZoneHigh)
	return part, rest
}

func (b *Bill) appraise(s *Saving, where target, now *present) {
	s.Link, s.Group, s.Topic = where.link, where.group, where.topic
	slices.Sort(s.Groups)
	s.Groups = slices.Compact(s.Groups)
	s.Known.settle(b.Price, b.Observed)
	s.Unknown.settle(b.Price, b.Observed)

	switch s.Link {
	case insight.NoClientRack, insight.WrongClientRack:
		if g := now.Group(s.Group); g != nil && attributed(g.Team) {
			s.Owner = g.Team
		}
	case insight.NoLocalReplica:
		s.Owner = Operators
		copied := float64(b.writes[s.Topic]) * now.replicasShort(s.Topic)
		s.Added = Round(monthly(copied*b.Price.rate(insight.Replication), b.Observed))
	default:
		s.Owner = Operators
	}
	net := s.Known.MonthlyCents - s.Added
	s.Monthly, s.Possible = max(net, 0), max(s.Unknown.MonthlyCents+min(net, 0), 0)
	s.Remedy = now.remedy(s, b.Price.Currency)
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
