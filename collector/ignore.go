package collector

import (
	"slices"
	"strings"

	"github.com/rackpulse/rackpulse/collector/internal/admin"
	"github.com/rackpulse/rackpulse/internal/attribution"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

// Ignore holds the patterns of the groups and topics to leave out of snapshots, in its
// fields Groups and Topics. In a pattern, * stands for any characters.
type Ignore = admin.Ignore

// SetIgnore replaces Config.Ignore. It must not run at the same time as Collect.
func (c *Collector) SetIgnore(ignore Ignore) { c.admin.SetIgnore(ignore) }

// dropIgnoredClients takes from snap the clients and connectors that would bring back an
// ignored group or topic.
func (c *Collector) dropIgnoredClients(snap *cluster.Snapshot) {
	if len(snap.Ignored.GroupPatterns)+len(snap.Ignored.TopicPatterns) == 0 {
		return
	}
	filter := clientFilter{Ignored: &snap.Ignored, topics: map[string]bool{}, memberIDs: map[string]bool{}}
	snap.Connect.Sinks = slices.DeleteFunc(snap.Connect.Sinks, func(sink cluster.Connector) bool { return filter.ignoresGroup("connect-" + sink.Name) })
	if len(snap.Clients) == 0 {
		return
	}
	for _, name := range c.admin.IgnoredTopics() {
		filter.topics[strings.ReplaceAll(name, ".", "_")] = true
	}
	for i := range snap.Groups {
		for j := range snap.Groups[i].Members {
			filter.memberIDs[snap.Groups[i].Members[j].ClientID] = true
		}
	}
	var kept []cluster.Client
	for _, client := range snap.Clients {
		readsNoOther := filter.dropTopics(&client)
		if !filter.ignores(&client, readsNoOther) {
			kept = append(kept, client)
		}
	}
	snap.Clients = kept
}

type clientFilter struct {
	*cluster.Ignored
	topics    map[string]bool // the ignored ones, with _ for each dot, as in metrics
	memberIDs map[string]bool // the client ids of the watched groups' members
}

func (f *clientFilter) ignoresGroup(name string) bool {
	_, readsOnlyIgnored := slices.BinarySearch(f.Readers, name)
	return readsOnlyIgnored || attribution.MatchesAny(f.GroupPatterns, name)
}

// dropTopics takes the ignored topics from a client, and reports whether it had no others.
func (f *clientFilter) dropTopics(c *cluster.Client) (onlyIgnored bool) {
	count := func() int { return len(c.Topics) + len(c.TopicsRead) + len(c.Positions) }
	before := count()
	if before == 0 || len(f.topics) == 0 {
		return false
	}
	ignored := func(topic string) bool { return f.topics[topic] }
	c.Topics, c.TopicsRead = slices.DeleteFunc(slices.Clone(c.Topics), ignored), slices.DeleteFunc(slices.Clone(c.TopicsRead), ignored)
	c.Positions = slices.DeleteFunc(slices.Clone(c.Positions), func(p cluster.Position) bool { return ignored(p.Topic) })
	return count() == 0
}

// ignores keeps a consumer that may be a watched group's member. Few clients report their
// group, so it also tries the names that a client id may have been made from.
func (f *clientFilter) ignores(c *cluster.Client, onlyIgnoredTopics bool) bool {
	switch {
	case c.Role != cluster.Consumer:
		return onlyIgnoredTopics
	case c.Group != "" && f.ignoresGroup(c.Group):
		return true
	case f.memberIDs[c.ID]:
		return false
	case onlyIgnoredTopics:
		return true
	}
	// Java's default id is consumer-GROUP-N, and Flink's is GROUP-N.
	stem := strings.TrimSuffix(strings.TrimRight(c.ID, "0123456789"), "-")
	return c.Group == "" && c.ID != "" && slices.ContainsFunc([]string{c.ID, stem, strings.TrimPrefix(stem, "consumer-")}, f.ignoresGroup)
}
