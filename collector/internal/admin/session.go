package admin

import (
	"cmp"
	"slices"
	"time"

	"github.com/IBM/sarama"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

const groupResource sarama.ConfigResourceType = 32

// timedTypes are the types of group whose coordinator sets the session timeout.
var timedTypes = []cluster.GroupType{cluster.ConsumerGroup, cluster.ShareGroup, cluster.StreamsGroup}

// groupSessionKey names a group's own session timeout. For a group that sets none,
// Kafka returns the broker's.
func groupSessionKey(t cluster.GroupType) string { return string(t) + ".session.timeout.ms" }

func brokerSessionKey(t cluster.GroupType) string { return "group." + groupSessionKey(t) }

// timedMember is a member whose session timeout is set by its coordinator.
type timedMember struct {
	*cluster.Member
	group     string
	groupType cluster.GroupType
}

// setTimedMembers gives a group its members, all of which have the group's session timeout.
func (b *broker) setTimedMembers(group *cluster.Group, members []cluster.Member) {
	slices.SortFunc(members, func(x, y cluster.Member) int { return cmp.Compare(x.ID, y.ID) })
	group.Members, group.MembersKnown = members, true
	for i := range members {
		b.timedMembers = append(b.timedMembers, timedMember{&members[i], group.Name, group.Type})
	}
}

// groupSessions holds the session timeouts of a broker's groups as last read. A group
// whose config could not be read has an unknown value.
type groupSessions struct {
	byGroup map[string]cluster.Maybe[time.Duration]
	cycle   int
}

// needsSessionTimeouts reports whether a new group needs an early config read.
func (b *broker) needsSessionTimeouts(cycle int) bool {
	for _, m := range b.timedMembers {
		if _, asked := b.sessions.byGroup[m.group]; !asked {
			return cycle >= b.sessions.cycle+configRetryCycles
		}
	}
	return false
}

func (b *broker) sessionResources() (resources []*sarama.ConfigResource) {
	for i, m := range b.timedMembers {
		if i == 0 || m.group != b.timedMembers[i-1].group {
			resources = append(resources, &sarama.ConfigResource{Type: groupResource, Name: m.group, ConfigNames: []string{groupSessionKey(m.groupType)}})
		}
	}
	return resources
}

func (b *broker) recordSessions(reply configReply, cycle int) {
	b.sessions.cycle = cycle
	if isTransient(reply.err) {
		return
	}
	b.sessions.byGroup = map[string]cluster.Maybe[time.Duration]{}
	for _, m := range b.timedMembers {
		values, _ := reply.values(resource{groupResource, m.group}) // on error the broker's default is reported
		b.sessions.byGroup[m.group] = values.millis(groupSessionKey(m.groupType))
	}
}

func (b *broker) applySessionTimeouts() {
	for _, m := range b.timedMembers {
		m.SessionTimeout = b.sessions.byGroup[m.group]
		if !m.SessionTimeout.Known {
			m.DefaultSession = b.config.sessionTimeouts[m.groupType]
		}
	}
}
