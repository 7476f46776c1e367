package membership

import (
	"cmp"
	"strings"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/thresholds"
	"github.com/rackpulse/rackpulse/internal/clientlib"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
)

// The bases of limits that were not read from Kafka.
const (
	assumed        = "assumed: "
	needOffsets    = "the Read ACL on __consumer_offsets would show the real value"
	libraryDefault = assumed + "the library's default; " + needOffsets
	usualSessions  = assumed + "its library is not known, and libraries default to between 10 s and 45 s; " + needOffsets
)

// noteTraits keeps what shows the member's library, as Kafka hides some of it during a rebalance.
func (m *member) noteTraits(seen *cluster.Member, o *observation) {
	t, timing, was := &m.Traits, &m.Timing, m.Traits
	t.Group, t.ClientID, t.InstanceID, t.GroupType = o.Name, m.ClientID, m.InstanceID, o.Type
	t.Assignor = cmp.Or(o.Assignor, t.Assignor)
	t.SubscriptionVersion = cmp.Or(seen.SubscriptionVersion, t.SubscriptionVersion)
	t.Session, t.Rebalance = m.SessionTimeout.Value, m.RebalanceTimeout.Value
	t.Reported = cmp.Or(clientlib.TraitsOf(&m.Metrics.Value).Reported, t.Reported)

	fullPoll := timing.Advance == int64(clientlib.Of(cluster.Java).PollRecordsDefault)
	t.RepeatsOffsets = t.RepeatsOffsets || timing.Repeats >= thresholds.PatternCommits && (timing.OnDefaultTimer || fullPoll)
	if *t != was {
		m.recognised = nil
	}
}

func (m *member) library() *clientlib.Library {
	if m.Traits.Group == "" { // restored from a checkpoint that has no traits
		return clientlib.Of(m.Last.Library)
	}
	if m.recognised == nil {
		m.recognised = clientlib.Recognise(&m.Traits)
	}
	return m.recognised
}

// sessionLimit always has a value. It is an upper bound where neither the timeout nor
// the library is known.
func (m *member) sessionLimit() cluster.Figure[time.Duration] {
	if m.SessionTimeout.Known {
		return cluster.Measure(m.SessionTimeout.Value, "the session timeout, as stored by its coordinator")
	}
	if m.DefaultSession.Known {
		return cluster.Infer(m.DefaultSession.Value, cluster.Exact, "the broker's default; DescribeConfigs on the group would show whether the group overrides it")
	}
	if session := m.library().Session; session > 0 {
		return cluster.Infer(session, cluster.Exact, libraryDefault)
	}
	return cluster.Infer(clientlib.DefaultSession, cluster.AtMost, usualSessions)
}

// pollLimit is unknown where the library has no such limit, or may have none.
func (m *member) pollLimit() cluster.Figure[time.Duration] {
	switch library := m.library(); {
	case library.ID == "":
		return m.unidentifiedPollLimit()
	case library.PollLimit == 0:
		return cluster.Missing[time.Duration](string(library.ID) + " has no poll limit")
	case !library.SendsPollLimit:
		return cluster.Infer(library.PollLimit, cluster.Exact, assumed+"the default of "+library.Settings.PollLimit+", which it does not send to Kafka")
	case !m.RebalanceTimeout.Known:
		return cluster.Infer(library.PollLimit, cluster.Exact, libraryDefault)
	default:
		return cluster.Measure(m.RebalanceTimeout.Value, library.Settings.PollLimit+", as the member reported it to its coordinator")
	}
}

// unidentifiedPollLimit offers the rebalance timeout, unless it looks like that of a
// library in which it is no poll limit. Those default to 60 s or to the session timeout.
func (m *member) unidentifiedPollLimit() cluster.Figure[time.Duration] {
	switch timeout, known := m.RebalanceTimeout.Get(); {
	case !known:
		return cluster.Missing[time.Duration]("its library is not known, and not every library has a poll limit")
	case timeout == m.SessionTimeout.Value, timeout == time.Minute && m.Timing.ShowsPolls == showsNoPolls:
		return cluster.Missing[time.Duration]("its library is not known, and its " + human.Duration(timeout) + " rebalance timeout is usual in libraries that have no poll limit")
	default:
		return cluster.Infer(timeout, cluster.Exact, "its rebalance timeout, which is the poll limit in some libraries, such as Java's; its own library is not known")
	}
}

// FormatLimit writes a limit, and says so if it is an assumed default.
func FormatLimit(limit cluster.Figure[time.Duration]) string {
	switch isAssumed := strings.HasPrefix(limit.Basis, assumed); {
	case isAssumed && limit.Bound == cluster.AtMost:
		return "assumed 10 s to 45 s"
	case isAssumed:
		return "assumed " + human.Duration(limit.Value)
	}
	return human.Duration(limit.Value)
}
