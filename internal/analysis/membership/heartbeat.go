package membership

import (
	"github.com/rackpulse/rackpulse/internal/analysis/thresholds"
	"github.com/rackpulse/rackpulse/internal/analysis/timeseries"
	"github.com/rackpulse/rackpulse/internal/clientlib"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// timeHeartbeat fills in the heartbeat's age. Call it after timePolls.
func (m *member) timeHeartbeat(r *Member, o *observation) {
	session := m.sessionLimit()
	current := cluster.Infer(session.Value, cluster.AtMost,
		"it is still a member, so its coordinator heard from it within its session timeout; the exact time "+needMetrics)
	switch {
	case r.Client != nil && r.Client.LastHeartbeat.Known && !m.awaitsRebalance(r.Client, o) && !m.joinedSinceHeartbeat(r.Client):
		current = cluster.Measure(r.Client.LastHeartbeat.Value, "the client's own metric: time since its last heartbeat")
		m.History.WorstHeartbeat.add(current, o.Now)
	case o.classic() && r.LastCommit.Evidence == cluster.Measured && r.LastCommit.Value < session.Value:
		current = cluster.Infer(r.LastCommit.Value, cluster.AtMost,
			"its last commit renewed its session; the exact time "+needMetrics)
	}
	r.Heartbeat = insight.Timer{Current: current, Cycle: current, Limit: session, Member: m.Name}
	r.Heartbeat.Worst, _ = m.History.WorstHeartbeat.worst(current, o.Now)

	r.GoneBecause = m.goneBecause(r, o)
	r.Gone = r.GoneBecause != "" && m.InstanceID != ""
}

// awaitsRebalance reports whether a client's heartbeat is old only because a
// classic member sends none while it waits to join.
func (m *member) awaitsRebalance(client *cluster.Client, o *observation) bool {
	lastSent, active := client.At.Add(-client.LastHeartbeat.Value), m.Timing.LastActive
	rejoinedSince := active.After(m.Timing.LastCommit) && active.After(lastSent.Add(clientlib.DefaultHeartbeat))
	return o.classic() && (o.inClassicRebalance() || rejoinedSince)
}

// joinedSinceHeartbeat reports whether a client's heartbeat is that of an earlier
// membership, as a pushed metric is for a while after an evicted client is back.
func (m *member) joinedSinceHeartbeat(client *cluster.Client) bool {
	due := client.At.Add(clientlib.DefaultHeartbeat - client.LastHeartbeat.Value)
	return m.Since.After(due) && m.Timing.LastActive.After(due) && client.At.Before(m.Since.Add(client.Period+clientlib.DefaultHeartbeat))
}

// goneBecause says why a member that Kafka still lists seems to be gone, if it does.
func (m *member) goneBecause(r *Member, o *observation) string {
	commitGap, session := m.commitGap(o), r.Heartbeat.Limit.Value
	metricsAge := o.Now.Sub(m.Metrics.Value.At)
	switch {
	case m.leaving:
		return "it has left the group for now, and its partitions are kept for it"
	case o.inClassicRebalance() || r.Client != nil:
		return ""
	case o.FromMetrics.Commits: // its positions stop with its metrics, as after a failed scrape
		return ""
	case m.Metrics.Known && r.Silence > max(thresholds.GoneCommitGaps*commitGap, timeseries.Scale(session, thresholds.GoneSessionShare)) &&
		(metricsAge-r.Silence).Abs() <= commitGap+thresholds.GoneIntervals*o.Interval:
		return "its metrics and its commits both stopped about " + human.Duration(r.Silence) + " ago"
	case m.Timing.ShowsPolls != showsNoPolls && m.RebalanceTimeout.Known && m.InstanceID == "" &&
		r.Silence > m.RebalanceTimeout.Value+longestDefaultInterval && r.Silence < session+commitGap:
		return "it has been inactive for longer than its poll limit, and a running client would have left the group by now"
	}
	return ""
}
