package analysis

import (
	"github.com/rackpulse/rackpulse/internal/analysis/commits"
	"github.com/rackpulse/rackpulse/internal/analysis/cost"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// countTraffic adds the cycle's bytes, once every group and topic has its team and service.
func (c *cycle) countTraffic() {
	input := cost.Input{
		Snapshot: c.snap, Interval: c.settings.Interval, Sizes: c.memory.Samples,
		Topology: cost.NewTopology(c.out.Brokers, c.settings.Zones), Resolver: &c.resolver, ConsumerGroups: c.consumerGroups,
		SampleOf: func(topic string) *insight.BatchSample { return &c.out.Topic(topic).Batching.Sample },
	}
	c.out.Traffic, c.out.Observed = c.ledger.Count(&input)
	var last *insight.Route
	for i := range c.out.Traffic {
		r := &c.out.Traffic[i].Route
		if last != nil && r.Kind == last.Kind && r.Group == last.Group && r.Topic == last.Topic {
			r.Team, r.Service = last.Team, last.Service
		} else {
			r.Team, r.Service = c.out.TeamOfRoute(r), c.out.ServiceOfRoute(r)
		}
		last = r
	}
	c.out.Improvements = c.memory.Improvements.Observe(c.out, c.snap.GroupsComplete)
}

func (c *cycle) consumerGroups(yield func(*cost.ConsumerGroup) bool) {
	var a assignees
	consumers := cost.ConsumerGroup{Assignee: a.of}
	for i, g := range c.listed {
		seen := &c.snap.Groups[i]
		capabilities := seen.Kind().Capabilities()
		if !capabilities.Has(cluster.Offsets) {
			continue
		}
		a = assignees{group: g, capabilities: capabilities}
		consumers.Group, consumers.HasMetrics, consumers.Skipped = seen, g.Membership.HasMetrics(), g.skipped
		if !yield(&consumers) {
			return
		}
	}
}

// assignees finds the members that read one group's partitions.
type assignees struct {
	*group
	capabilities cluster.Capabilities
	// The latest result, as neighbouring partitions mostly have one owner.
	owner  *commits.Owner
	latest cost.Assignee
}

func (a *assignees) of(tp cluster.TopicPartition) cost.Assignee {
	a.Partitions.Unpack()
	row := a.Partitions.Find(tp)
	assignee := cost.Assignee{Location: cost.Location{LeaderOnly: a.capabilities.Has(cluster.LeaderFetches)}}
	switch {
	case row == nil || row.Owner == nil:
		return assignee
	case row.Owner == a.owner:
		return a.latest
	}
	assignee.Location.Zone = row.Owner.Zone
	if !assignee.Location.LeaderOnly {
		assignee.Location.Rack, assignee.Location.MayHideRack = row.Owner.Rack, row.Owner.MayHideRack
	}
	// A member's own byte count would overlap the estimate for the partitions that it shares.
	if !a.capabilities.Has(cluster.SharedPartitions) {
		assignee.MemberID, assignee.Metrics = a.Membership.Lookup(row.Owner)
	}
	a.owner, a.latest = row.Owner, assignee
	return assignee
}
