package membership

import (
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// timeHeartbeat fills in the heartbeat's age, after timePolls.
func (m *member) timeHeartbeat(r *Member, l *observation) {
	session := m.sessionLimit()
	current := cluster.Infer(session.Value, cluster.AtMost,
		"it is still a member, so it was heard within its session timeout; the true age "+needMetrics)
	switch {
	case r.Client != nil && r.Client.LastHeartbeat.Known && !m.awaitsRebalance(r.Client, l) && !m.joinedSinceHeartbeat(r.Client):
		current = cluster.Measure(r.Client.LastHeartbeat.Value, "the client's own metric: time since it sent one")
		m.Polls.WorstHeartbeat.offer(current, l.Now)
	case l.stopsTheWorld() && r.LastCommit.Evidence == cluster.Measured && r.LastCommit.Value < session.Value:
		current = cluster.Infer(r.LastCommit.Value, cluster.AtMost,
			"its last commit renewed its session; the true age "+needMetrics)
	}
	r.Heartbeat = insight.Timer{Current: current, Cycle: current, Limit: session, Member: m.Name}
	r.Heartbeat.Worst, _ = m.Polls.WorstHeartbeat.worst(current, l.Now)

	r.Vanished = m.vanished(r, l)
	r.Gone = r.Vanished != "" && m.InstanceID != ""
}

// awaitsRebalance reports whether a client's heartbeat is old only because a
// classic member sends none while it waits to join.
func (m *member) awaitsRebalance(client *cluster.Client, l *observation) bool {
	lastSent := client.At.Add(-client.LastHeartbeat.Value)
	rejoinedSince := m.Pulse.Sign.After(m.Pulse.Commit) && m.Pulse.Sign.After(lastSent.Add(defaultHeartbeat))
	return l.stopsTheWorld() && (l.paused() || rejoinedSince)
}

// joinedSinceHeartbeat reports whether a client's heartbeat is that of an earlier
// membership, as a pushed metric is for a while after an evicted client is back.
func (m *member) joinedSinceHeartbeat(client *cluster.Client) bool {
	due := client.At.Add(defaultHeartbeat - client.LastHeartbeat.Value)
	return m.Since.After(due) && m.Pulse.Sign.After(due) && client.At.Before(m.Since.Add(client.Period+defaultHeartbeat))
}

// vanished says why a member that Kafka still lists seems to be gone.
func (m *member) vanished(r *Member, l *observation) string {
	cadence := m.cadence(l)
	unheard := l.Now.Sub(m.Metrics.Value.At)
	switch {
	case m.leaving:
		return "it has left the group for now, and its partitions are kept for it"
	case l.paused() || r.Client != nil:
		return ""
	case m.Metrics.Known && r.Quiet > max(2*cadence, r.Heartbeat.Limit.Value/2) &&
		(unheard-r.Quiet).Abs() <= cadence+2*l.Interval:
		return "its metrics and its commits both stopped about " + human.Duration(r.Quiet) + " ago"
	case m.Pulse.Proxy != noProxy && m.Rebalance.Known && m.InstanceID == "" &&
		r.Quiet > m.Rebalance.Value+AutoCommitInterval+2*time.Second &&
		r.Quiet < r.Heartbeat.Limit.Value+cadence:
		return "it has been silent past its poll limit, at which a running client would have left the group"
	}
	return ""
}

// cadence is how long the member can work without a commit showing it.
func (m *member) cadence(l *observation) time.Duration {
	cadence := max(m.Pulse.Gap, time.Second)
	if library := m.library(); m.Pulse.Gap == 0 || library == cluster.Librdkafka || library == cluster.FranzGo {
		cadence = max(cadence, AutoCommitInterval)
	}
	if l.Log == nil {
		cadence = max(cadence, l.Interval)
	}
	return cadence
}
