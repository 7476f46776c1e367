package membership

import (
	"strings"
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
)

// Client defaults, used where Kafka does not show the real setting.
const (
	defaultSession       = 45 * time.Second
	defaultSaramaSession = 10 * time.Second
	defaultPollLimit     = 5 * time.Minute
	defaultHeartbeat     = 3 * time.Second
	// AutoCommitInterval is that of Java, librdkafka and franz-go.
	AutoCommitInterval = 5 * time.Second
)

const assumed = "assumed: the library's default; Read on __consumer_offsets would show the real one"

// library recognises a client by its metrics or its default client id.
func (m *member) library() cluster.Library {
	switch id := m.ClientID; {
	case m.Metrics.Value.Library != "":
		return m.Metrics.Value.Library
	case m.Metrics.Value.LastPoll.Known:
		return cluster.Java
	case strings.HasPrefix(id, "rdkafka"):
		return cluster.Librdkafka
	case strings.HasPrefix(id, "sarama"):
		return cluster.Sarama
	case id == "kgo":
		return cluster.FranzGo
	case strings.HasPrefix(id, "consumer-") && (endsInNumber(id) || m.InstanceID != "" && strings.HasSuffix(id, m.InstanceID)):
		return cluster.Java
	}
	return ""
}

// endsInNumber matches consumer-<group>-<n>, and consumer-<n> from old clients.
func endsInNumber(id string) bool {
	stem := strings.TrimRight(id, "0123456789")
	return stem != id && strings.HasSuffix(stem, "-")
}

// commitsInBackground reports whether its commits say nothing of its polls.
func (m *member) commitsInBackground() bool {
	library := m.library()
	return library != "" && library != cluster.Java
}

func (m *member) sessionLimit() cluster.Figure[time.Duration] {
	if m.Session.Known {
		return cluster.Measure(m.Session.Value, "the session timeout that its coordinator holds")
	}
	if m.DefaultSession.Known {
		return cluster.Infer(m.DefaultSession.Value, cluster.Exact, "the broker's default; DescribeConfigs on the group would show if it has its own")
	}
	if m.library() == cluster.Sarama {
		return cluster.Infer(defaultSaramaSession, cluster.Exact, assumed)
	}
	return cluster.Infer(defaultSession, cluster.Exact, assumed)
}

func (m *member) pollLimit() cluster.Figure[time.Duration] {
	library := m.library()
	switch {
	case library == cluster.Sarama || library == cluster.FranzGo:
		return cluster.Missing[time.Duration](string(library) + " has no poll limit")
	case !m.Rebalance.Known:
		return cluster.Infer(defaultPollLimit, cluster.Exact, assumed)
	case library == "" && m.Pulse.Proxy == noProxy:
		return cluster.Infer(m.Rebalance.Value, cluster.Exact,
			"its rebalance timeout, which is max.poll.interval.ms in Java and librdkafka")
	}
	return cluster.Measure(m.Rebalance.Value, "max.poll.interval.ms, as it told its coordinator")
}

// Limit spells a limit, and says so if it is an assumed default.
func Limit(limit cluster.Figure[time.Duration]) string {
	if limit.Basis == assumed {
		return "assumed " + human.Duration(limit.Value)
	}
	return human.Duration(limit.Value)
}
