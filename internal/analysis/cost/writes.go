package cost

import (
	"maps"
	"slices"

	"github.com/rackpulse/rackpulse/internal/attribution"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// countWrites adds produce and replication traffic: what a log grew by came to its
// leader once, and went from there to each other replica.
func (l *Ledger) countWrites(c *count) {
	written := l.followLogs(c)
	origins := l.followProducers(c)
	for _, w := range written {
		origins.written[c.partitionOf(w).Leader.Value] += c.bytesOf(w)
	}

	splits := make(map[int32][]origin, len(origins.written))
	for broker := range origins.written {
		splits[broker] = origins.at(broker)
	}

	pl := c.Placement
	var route insight.Route
	var ruled string
	for _, w := range written {
		if w.Topic != route.Topic {
			route, ruled = insight.Route{Topic: w.Topic, Team: c.Resolver.Teams.OfTopic(w.Topic)}, pl.Name(pl.OfProducers(w.Topic))
		}
		p := c.partitionOf(w)
		leader := pl.leader(p)
		size, _ := c.sizeOf(w.TopicPartition)

		route.Kind = insight.Produce
		from := []origin{{ruled, 1}}
		if ruled == "" && p.Leader.Known {
			from = splits[p.Leader.Value]
		}
		for _, o := range from {
			c.addOffsets(route, pl.between(o.zone, leader.zone), w.Offsets*o.share, size)
		}

		route.Kind = insight.Replication
		for _, id := range p.Replicas {
			if p.Leader.Known && id != leader.ID {
				c.addOffsets(route, pl.between(leader.zone, pl.site(id).zone), w.Offsets, size)
			}
		}
	}
}

// producer follows one producer's own count of the bytes that it sent.
type producer struct {
	Counters counters
	Rates    map[int32]float64 // bytes a second by broker, between its last two reports
}

// origins tells where the bytes that reached each broker in a cycle came from.
type origins struct {
	reported map[int32]map[string]float64 // by broker, then the producers' zone
	written  map[int32]float64
}

type origin struct {
	zone  string
	share float64
}

func (l *Ledger) followProducers(c *count) origins {
	o := origins{map[int32]map[string]float64{}, map[int32]float64{}}
	previous := l.Producers
	l.Producers = map[string]*producer{}
	for i := range c.Clients {
		client := &c.Clients[i]
		if client.Role != cluster.Producer || len(client.BytesOutByBroker) == 0 {
			continue
		}
		zone, key := c.Placement.Name(c.Resolver.Resolve(attribution.HintsOf(client)).Zone.Value), client.Source+" "+client.ID
		if zone == "" {
			continue
		}
		p := previous[key]
		if p == nil {
			p = new(producer)
		}
		l.Producers[key] = p
		p.follow(c, client)
		for broker, rate := range p.Rates {
			if o.reported[broker] == nil {
				o.reported[broker] = map[string]float64{}
			}
			o.reported[broker][zone] += rate * c.span.Seconds()
		}
	}
	return o
}

func (p *producer) follow(c *count, client *cluster.Client) {
	since := p.Counters.At
	sent, news := p.Counters.follow(c, client, client.BytesOutByBroker)
	if news == unchanged && !p.Counters.stale(c) {
		return
	}
	p.Rates = make(map[int32]float64, len(sent))
	for broker, bytes := range sent {
		p.Rates[broker] = float64(bytes) / client.At.Sub(since).Seconds()
	}
}

// at splits a broker's writes over zones. Producers do not count wire bytes by
// topic, so every topic gets the same split. What none reports has no zone.
func (o origins) at(broker int32) []origin {
	reported := o.reported[broker]
	zones := slices.Sorted(maps.Keys(reported))
	var known float64
	for _, zone := range zones {
		known += reported[zone]
	}
	if known == 0 {
		return []origin{{"", 1}}
	}
	all := max(known, o.written[broker])
	split := []origin{{"", 1 - known/all}}
	for _, zone := range zones {
		split = append(split, origin{zone, reported[zone] / all})
	}
	return split
}
