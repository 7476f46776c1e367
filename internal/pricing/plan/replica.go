package plan

import (
	"slices"
	"strings"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// replicaMargin is how many times its replication a new replica must save. Both are estimates, and
// the replica's disk is not priced.
const replicaMargin = 1.1

// replicaCandidate puts a replica in each zone from which a topic would still be read across
// zones. It returns nil unless that is sure to save more than the new replicas cost.
func (p *planner) replicaCandidate(t *topic) *candidate {
	stillCrosses := func(r *reader) bool { return r.left.Expected != 0 }
	if !t.layoutKnown || p.platform().LeaderReadsOnly || !slices.ContainsFunc(t.readers, stillCrosses) {
		return nil
	}
	c := &candidate{Action: Action{Kind: LocalReplica, Link: insight.NoLocalReplica, Topic: t.name, Owner: Operators}}
	var read insight.Range
	var groups, zones []string
	for _, r := range t.readers {
		g := p.Group(r.group)
		if r.left.Expected == 0 || g == nil || g.Kind.Has(cluster.LeaderFetches) || slices.ContainsFunc(p.librariesOf(g), lacksRack) {
			continue
		}
		read, groups, zones = plus(read, r.left), append(groups, r.group), append(zones, p.racksAmong(r.byZone)...)
		c.effects = append(c.effects, effect{topic: t, owner: t.owner, group: r.group, before: r.left, saved: r.left})
		if fix := p.groupFixes[r.group]; fix != nil {
			c.need(&fix.candidate)
		}
	}
	slices.Sort(zones)
	zones = slices.Compact(zones)

	copies := p.missingReplicas(t.name, zones)
	var added float64
	if p.price.Bills(insight.Replication) {
		added = copies * t.written()
	}
	if read.Low < added*replicaMargin || read.Expected <= added {
		return nil
	}
	c.effects = append(c.effects, effect{topic: t, owner: t.owner, after: exactly(added), saved: exactly(-added), added: added})
	if p.needsSelector(t) {
		c.needs = slices.Insert(c.needs, 0, p.selector)
	}
	c.describe = func(a *Action) { p.describeReplica(a, groups, zones, copies) }
	return c
}

// racksAmong returns the zones that read something, or every rack if one of them is not a rack.
func (p *planner) racksAmong(bytesByZone map[string]float64) (racks []string) {
	for zone := range bytesByZone {
		if !p.isRack(zone) {
			return p.Zones
		}
		racks = append(racks, zone)
	}
	return racks
}

// missingReplicas returns the mean number of those zones in which a partition has no replica.
func (p *planner) missingReplicas(topic string, zones []string) float64 {
	partitions, missing := p.Topic(topic).Partitions, 0
	for i := range partitions {
		racks, _ := p.racksOf(partitions[i].Replicas...)
		for _, zone := range zones {
			if !slices.Contains(racks, zone) {
				missing++
			}
		}
	}
	return float64(missing) / float64(len(partitions))
}

// written returns the bytes produced to a topic. Where those were not counted, it returns the
// bytes of its busiest reader.
func (t *topic) written() (bytes float64) {
	for _, zone := range t.producerZones() {
		bytes += t.produced[zone].bytes
	}
	if bytes > 0 {
		return bytes
	}
	for _, r := range t.readers {
		bytes = max(bytes, r.bytes)
	}
	return bytes
}

func (p *planner) describeReplica(a *Action, groups, zones []string, copies float64) {
	a.Title = "Keep a replica of " + a.Topic + " where it is read"
	a.Problem = "Some of its partitions have no in-sync replica in the zones of " + joinNames(groups) + "."
	a.Catch = followerCatch
	if copies == 0 {
		a.Steps = []Step{{Text: "Each of those zones holds a replica. Bring those that lag back in sync."}}
		return
	}
	how := ". The service places replicas, so raise the topic's replication factor there, or ask its provider."
	if tool := p.platform().Reassign; tool != "" {
		how = " with " + tool + ", and throttle the move."
	}
	a.Steps = []Step{{Text: "Give each partition a replica in " + strings.Join(zones, ", ") + how}}
	a.Catch.Load = "Each new replica takes a copy of the log. The saving is net of replicating new writes, but not of that copy or its disk. " + a.Catch.Load
}
