package quotas

import (
	"slices"

	"github.com/rackpulse/rackpulse/internal/analysis/batching"
	"github.com/rackpulse/rackpulse/internal/analysis/growth"
	"github.com/rackpulse/rackpulse/internal/analysis/lag"
	"github.com/rackpulse/rackpulse/internal/analysis/membership"
	"github.com/rackpulse/rackpulse/internal/analysis/thresholds"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// Report is what quotas say of one group.
type Report struct {
	// Hold is nil unless a quota holds back a member that is behind.
	Hold *Hold
	// UserMayApply is set if a member that is behind reports no throttle time, and may have a
	// named user's quota.
	UserMayApply bool
}

// Group is one cycle's view of a group.
type Group struct {
	Members []membership.Member // by name
	Backlog *lag.Report
	// WasHeld is set if a quota held it in the previous cycle.
	WasHeld bool

	Snapshot *cluster.Snapshot
	Logs     growth.Logs
	Samples  batching.Samples
}

// Assess trusts a member's own metrics, and otherwise compares the group's rate with its quotas.
func (l List) Assess(g Group) (r Report) {
	if len(g.Members) == 0 || !g.Backlog.HasBacklog {
		return r
	}
	var unmeasured bool
	for i := range g.Backlog.Partitions {
		p := &g.Backlog.Partitions[i]
		if !g.isBehind(p) {
			continue
		}
		m := g.owner(p)
		if m == nil {
			continue
		}
		r.Hold = l.OfClient(m.Client)
		if r.Hold != nil {
			return Report{Hold: r.Hold}
		}
		if m.Client == nil || !m.Client.ThrottleTimeAvg.Known {
			unmeasured = true
			r.UserMayApply = r.UserMayApply || l.userMayApply(cluster.ConsumerByteRate, m.ClientID)
		}
	}
	if unmeasured && len(l.Value) > 0 {
		r.Hold = l.inferHold(&g, r.UserMayApply)
	}
	return r
}

func (g *Group) isBehind(p *insight.Partition) bool {
	return !p.Unsubscribed && p.HasBacklog() && p.Behind.Value > g.Backlog.NormalAge
}

func (g *Group) owner(p *insight.Partition) *membership.Member {
	if p.Owner == "" || p.Unsubscribed {
		return nil
	}
	return cluster.Find(g.Members, p.Owner, func(m *membership.Member) string { return m.Name })
}

// allowance identifies the fetches that count against one limit. A quota without a client id
// is shared by all of a user's clients, and a group's members are taken to have one user.
type allowance struct {
	quota    *cluster.Quota
	clientID string
	broker   int32
}

func (l List) allowanceOf(g *Group, p *insight.Partition) (a allowance, limited bool) {
	m := g.owner(p)
	if m == nil {
		return a, false
	}
	a = allowance{quota: l.find(cluster.ConsumerByteRate, m.ClientID), broker: g.source(p, m.Rack)}
	if a.quota != nil && a.quota.ClientID.Match != cluster.MatchAll {
		a.clientID = m.ClientID
	}
	return a, a.quota != nil
}

// source returns the broker that a member in that rack fetches a partition from.
func (g *Group) source(p *insight.Partition, rack string) int32 {
	log := g.Snapshot.Partition(p.TopicPartition)
	leader := g.Snapshot.Broker(log.Leader.Value)
	if rack == "" || leader == nil || leader.Rack == rack || !leader.RackAware.Value {
		return log.Leader.Value
	}
	near := slices.IndexFunc(log.InSync, func(id int32) bool {
		b := g.Snapshot.Broker(id)
		return b != nil && b.Rack == rack
	})
	if near < 0 {
		return leader.ID
	}
	return log.InSync[near]
}

// inferHold returns a hold if the group reads about as many bytes as its quotas allow, on the
// brokers where it is behind. Elsewhere it is taken to read as fast as records arrive.
func (l List) inferHold(g *Group, userMayApply bool) *Hold {
	type fetch struct {
		allowance allowance
		member    string
	}
	hold := Hold{Key: cluster.ConsumerByteRate, UserMayApply: userMayApply, MayBeHandler: true}
	behind := map[fetch]int{}        // partitions
	exhausted := map[allowance]int{} // the most partitions that are behind in one member's fetch
	for i := range g.Backlog.Partitions {
		p := &g.Backlog.Partitions[i]
		if !g.isBehind(p) {
			continue
		}
		a, limited := l.allowanceOf(g, p)
		if !limited {
			return nil
		}
		if exhausted[a] == 0 {
			hold.Allowed += a.quota.Limit
			hold.Quota, hold.ClientID = a.quota, g.owner(p).ClientID
		}
		f := fetch{a, p.Owner}
		behind[f]++
		exhausted[a] = max(exhausted[a], behind[f])
	}

	rate := g.Backlog.ConsumeRate.Value
	var records, bytes float64
	for i := range g.Backlog.Partitions {
		p := &g.Backlog.Partitions[i]
		a, limited := l.allowanceOf(g, p)
		size, sized := g.Samples.Sizes(g.Snapshot.Topic(p.Topic)).Of(p.Partition)
		switch {
		case g.owner(p) == nil:
		case !limited || exhausted[a] == 0:
			rate -= g.Logs[p.Topic].Rate(p.Partition).Value
		case sized:
			records += float64(p.Lag.Value)
			bytes += float64(p.Lag.Value) * size.Expected
		}
	}
	if records == 0 {
		return nil
	}
	hold.BytesPerSecond = rate * bytes / records
	low, high := leastThrottledRate(exhausted), hold.Allowed*thresholds.AtQuotaFactor
	if g.WasHeld {
		low, high = low/thresholds.AtQuotaFactor, high*thresholds.AtQuotaFactor
	}
	if hold.BytesPerSecond < low || hold.BytesPerSecond > high {
		return nil
	}
	return &hold
}

// leastThrottledRate returns the fewest bytes a second that those quotas can explain.
func leastThrottledRate(partitions map[allowance]int) (bytes float64) {
	for a, n := range partitions {
		refused := float64(n) * thresholds.PartitionFetchBytes / thresholds.QuotaWindow.Seconds()
		bytes += max(a.quota.Limit/thresholds.AtQuotaFactor-refused, a.quota.Limit*thresholds.MinQuotaShare)
	}
	return bytes
}
