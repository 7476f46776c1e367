package readers

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

// cutNumber removes the -N with which Java and Flink end a client id.
func cutNumber(clientID string) (stem string, numbered bool) {
	rest := strings.TrimRight(clientID, "0123456789")
	stem, numbered = strings.CutSuffix(rest, "-")
	return stem, numbered && rest != clientID
}

// groupID returns the group id that a client reports, or else the one in Java's default
// client id, consumer-<group>-<n>. It is empty if there is neither.
func groupID(client *cluster.Client) string {
	stem, numbered := cutNumber(client.ID)
	group, isDefault := strings.CutPrefix(stem, "consumer-")
	if !numbered || !isDefault || group == "null" {
		group = ""
	}
	return cmp.Or(client.Group, group)
}

// restoresState reports whether a client is the one with which Kafka Streams reads a
// changelog. It stops polling once it has done so.
func restoresState(clientID string) bool { return strings.HasSuffix(clientID, "-restore-consumer") }

// movesPartitions reports whether a group is a Spark query. Its executors take turns at a
// partition, and keep the consumers that they no longer use.
func movesPartitions(group string) bool { return strings.HasPrefix(group, "spark-kafka-") }

// nameFor returns the group in which to show a self-assigned client, or "" if each name
// that fits it belongs to another group.
func (c *cycle) nameFor(r *reader) string {
	id := groupID(r.client)
	// Flink's client id is <group>-<subtask>. Any id may look like that, so the group must read the same topic.
	if stem, numbered := cutNumber(r.ClientID); id == "" && numbered {
		if g := c.Snapshot.Group(stem); g != nil && c.takesReaders(g) && sharesTopic(g, r) {
			return stem
		}
	}
	for _, name := range [...]string{id, r.ClientID} {
		if g := c.Snapshot.Group(name); name != "" && (g == nil || c.takesReaders(g)) {
			return name
		}
	}
	return ""
}

// takesReaders is false for a group that has members or is only without them for now,
// whose trouble a self-assigned client beside them would hide.
func (c *cycle) takesReaders(g *cluster.Group) bool {
	return g.MembersKnown && g.CommitsKnown && len(g.Members) == 0 && readsByPosition(g) &&
		(g.Type == cluster.ClassicGroup && g.ProtocolType == "" || c.SelfAssigned(g.Name))
}

func sharesTopic(g *cluster.Group, r *reader) bool {
	return slices.ContainsFunc(r.Positions, func(p position) bool {
		return cluster.Find(g.Commits, p.Partition.Topic, func(c *cluster.Commit) string { return c.Topic }) != nil
	})
}
