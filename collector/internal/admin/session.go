package admin

import (
	"time"

	"github.com/IBM/sarama"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

// A KIP-848 group may set a session timeout of its own. Kafka answers with the
// broker's for one that does not.
const (
	groupResource   sarama.ConfigResourceType = 32
	groupSessionKey                           = "consumer.session.timeout.ms"
)

// timedMember is one whose session timeout its coordinator sets.
type timedMember struct {
	*cluster.Member
	group string
}

// groupSessions is the last reading of a broker's groups' timeouts. One that was
// refused is there, and unknown.
type groupSessions struct {
	byGroup map[string]cluster.Maybe[time.Duration]
	cycle   int
}

// sessionsWanted reports whether a new group should not wait for the next beat.
func (b *broker) sessionsWanted(cycle int) bool {
	for _, m := range b.brokerTimed {
		if _, asked := b.sessions.byGroup[m.group]; !asked {
			return cycle >= b.sessions.cycle+configRetry
		}
	}
	return false
}

func (b *broker) sessionResources() (resources []*sarama.ConfigResource) {
	for i, m := range b.brokerTimed {
		if i == 0 || m.group != b.brokerTimed[i-1].group {
			resources = append(resources, &sarama.ConfigResource{Type: groupResource, Name: m.group, ConfigNames: []string{groupSessionKey}})
		}
	}
	return resources
}

func (b *broker) recordSessions(reply configReply, cycle int) {
	if b.sessions.cycle = cycle; passing(reply.err) {
		return
	}
	b.sessions.byGroup = map[string]cluster.Maybe[time.Duration]{}
	for _, m := range b.brokerTimed {
		values, _ := reply.values(resource{groupResource, m.group}) // the broker's then stands in, and says so
		b.sessions.byGroup[m.group] = values.millis(groupSessionKey)
	}
}

func (b *broker) applySessionTimeouts() {
	for _, m := range b.brokerTimed {
		if m.SessionTimeout = b.sessions.byGroup[m.group]; !m.SessionTimeout.Known {
			m.DefaultSession = b.config.sessionTimeout
		}
	}
}
