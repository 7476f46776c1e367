package pricing

import (
	"cmp"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// Bill is the traffic of a range, priced and cut three ways. Each cut sums to
// Total, and has its dearest line first.
type Bill struct {
	Total  Line
	Groups []Line
	Topics []Line
	Flows  []Flow
}

// Line is the priced traffic of one group or topic, or of all.
type Line struct {
	Name string
	insight.Volume
	// ByEvidence splits CrossZone; its index is a cluster.Evidence.
	ByEvidence [cluster.Measured + 1]int64
	// Evidence is the weakest among the line's routes. Where it is unknown, Cost
	// is an expected value between CostLow and CostHigh.
	Evidence                cluster.Evidence
	Cost, CostLow, CostHigh float64
	// Monthly is Cost kept up for a month at the rate of the observed time.
	Monthly float64

	routes int
}

// Sized reports whether the line's bytes and costs mean anything. They do not
// when nothing was observed, or no record that was read had a known size.
func (l *Line) Sized() bool { return l.routes > 0 && (l.Bytes > 0 || l.Unsized == 0) }

// Flow is the traffic from brokers in one zone to members in another. A zone is
// empty where it is unknown.
type Flow struct {
	From, To string
	Line
}

// Bill prices traffic.
func (p Price) Bill(traffic history.Traffic) Bill {
	type zonePair struct{ from, to string }
	var total Line
	groups, topics, flows := lines[string]{}, lines[string]{}, lines[zonePair]{}
	for _, t := range traffic.Routes {
		total.add(t)
		groups.at(t.Group).add(t)
		topics.at(t.Topic).add(t)
		flows.at(zonePair{t.FromZone, t.ToZone}).add(t)
	}

	named := func(byName lines[string]) []Line {
		list := make([]Line, 0, len(byName))
		for name, line := range byName {
			line.Name = name
			list = append(list, p.priced(*line, traffic.Observed))
		}
		slices.SortFunc(list, dearestFirst)
		return list
	}
	bill := Bill{Total: p.priced(total, traffic.Observed), Groups: named(groups), Topics: named(topics)}
	for pair, line := range flows {
		bill.Flows = append(bill.Flows, Flow{pair.from, pair.to, p.priced(*line, traffic.Observed)})
	}
	slices.SortFunc(bill.Flows, func(a, b Flow) int {
		return cmp.Or(dearestFirst(a.Line, b.Line), cmp.Compare(a.From, b.From), cmp.Compare(a.To, b.To))
	})
	return bill
}

func (p Price) priced(l Line, observed time.Duration) Line {
	l.Cost, l.CostLow, l.CostHigh = p.Of(l.CrossZone), p.Of(l.CrossZoneLow), p.Of(l.CrossZoneHigh)
	if observed > 0 {
		l.Monthly = l.Cost * float64(Month) / float64(observed)
	}
	return l
}

func (l *Line) add(t insight.Traffic) {
	if l.routes == 0 || t.Evidence < l.Evidence {
		l.Evidence = t.Evidence
	}
	l.routes++
	l.Add(t.Volume)
	l.ByEvidence[t.Evidence] += t.CrossZone
}

func dearestFirst(a, b Line) int {
	return cmp.Or(cmp.Compare(b.CrossZone, a.CrossZone), cmp.Compare(b.Bytes, a.Bytes), cmp.Compare(a.Name, b.Name))
}

type lines[K comparable] map[K]*Line

func (ls lines[K]) at(key K) *Line {
	if ls[key] == nil {
		ls[key] = new(Line)
	}
	return ls[key]
}
