package membership

import (
	"time"

	"github.com/rackpulse/rackpulse/internal/clientlib"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
)

const assumed = "assumed: the library's default; Read on __consumer_offsets would show the real one"

// library recognises a client by its metrics or its default client id.
func (m *member) library() *clientlib.Library {
	switch metrics := &m.Metrics.Value; {
	case metrics.Library != "":
		return clientlib.Of(metrics.Library)
	case metrics.LastPoll.Known: // other libraries' exporters that have this metric name their library
		return clientlib.Of(cluster.Java)
	}
	return clientlib.ByClientID(m.ClientID, m.InstanceID)
}

func (m *member) sessionLimit() cluster.Figure[time.Duration] {
	if m.SessionTimeout.Known {
		return cluster.Measure(m.SessionTimeout.Value, "the session timeout that its coordinator holds")
	}
	if m.DefaultSession.Known {
		return cluster.Infer(m.DefaultSession.Value, cluster.Exact, "the broker's default; DescribeConfigs on the group would show if it has its own")
	}
	return cluster.Infer(m.library().Session, cluster.Exact, assumed)
}

func (m *member) pollLimit() cluster.Figure[time.Duration] {
	switch library := m.library(); {
	case library.PollLimit == 0:
		return cluster.Missing[time.Duration](string(library.ID) + " has no poll limit")
	case !m.RebalanceTimeout.Known:
		return cluster.Infer(library.PollLimit, cluster.Exact, assumed)
	case library.ID == "" && m.Timing.ShowsPolls == showsNoPolls:
		return cluster.Infer(m.RebalanceTimeout.Value, cluster.Exact,
			"its rebalance timeout, which is max.poll.interval.ms in Java and librdkafka")
	}
	return cluster.Measure(m.RebalanceTimeout.Value, "max.poll.interval.ms, as it told its coordinator")
}

// FormatLimit writes a limit, and says so if it is an assumed default.
func FormatLimit(limit cluster.Figure[time.Duration]) string {
	if limit.Basis == assumed {
		return "assumed " + human.Duration(limit.Value)
	}
	return human.Duration(limit.Value)
}
