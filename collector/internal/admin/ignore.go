package admin

import (
	"fmt"
	"slices"

	"github.com/rackpulse/rackpulse/internal/attribution"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
)

// Ignore holds the patterns of the groups and topics to leave out. In them, * stands for any characters.
type Ignore struct{ Groups, Topics []string }

func (i *Ignore) group(name string) bool { return attribution.MatchesAny(i.Groups, name) }

// topic is false for the offsets topic, which shows coordinators and commit times. If that
// matches, it is left out only at the end of the cycle.
func (i *Ignore) topic(name string) bool {
	return name != offsetsTopic && attribution.MatchesAny(i.Topics, name)
}

// SetIgnore replaces the patterns. If they differ, the next cycle reads every group anew.
func (r *Reader) SetIgnore(ignore Ignore) {
	if was := &r.catalog.ignore; slices.Equal(was.Groups, ignore.Groups) && slices.Equal(was.Topics, ignore.Topics) {
		return
	}
	*r.catalog = *newCatalog(ignore)
	for _, b := range r.brokers {
		clear(b.tracked)
		b.listed, b.unmerged = nil, nil
	}
	for _, g := range r.chosen {
		r.remember(&g.Group)
	}
	r.copies, r.chosen = nil, nil
	for name := range r.missing {
		if ignore.group(name) {
			delete(r.missing, name)
		}
	}
}

// ignores also decides for a topic that the metadata does not list.
func (c *catalog) ignores(topic string) bool {
	if len(c.ignore.Topics) == 0 {
		return false
	}
	if t := c.byName[topic]; t != nil {
		return t.ignored
	}
	return c.ignore.topic(topic)
}

// without returns the items that are not of an ignored topic, in a new slice if any are.
func without[T any](c *catalog, items []T, topicOf func(T) string) []T {
	var topic string // of the previous item
	var isIgnored bool
	ignored := func(item T) bool {
		if name := topicOf(item); name != topic {
			topic, isIgnored = name, c.ignores(name)
		}
		return isIgnored
	}
	if len(c.ignore.Topics) == 0 || !slices.ContainsFunc(items, ignored) {
		return items
	}
	return slices.DeleteFunc(slices.Clone(items), ignored)
}

// dropIgnoredTopics takes them from the members of the groups that were just described, and
// decides which groups read nothing else.
func (b *broker) dropIgnoredTopics() {
	if len(b.catalog.ignore.Topics) == 0 {
		return
	}
	topicOf := func(tp cluster.TopicPartition) string { return tp.Topic }
	for _, g := range b.groups {
		if g.carried {
			continue
		}
		all, watched := g.ignoredCommits+len(g.Commits), len(g.Commits)
		for i := range g.Members {
			m := &g.Members[i]
			all += len(m.Topics) + len(m.Assigned)
			m.Topics = without(b.catalog, m.Topics, func(name string) string { return name })
			m.Assigned, m.Target = without(b.catalog, m.Assigned, topicOf), without(b.catalog, m.Target, topicOf)
			watched += len(m.Topics) + len(m.Assigned)
		}
		// What cannot be read now, or is hidden by a rebalance, may be watched. Then the last decision stands.
		if watched > 0 || g.MembersKnown && g.CommitsKnown && !g.State.Rebalancing() {
			g.readsOnlyIgnored = all > 0 && watched == 0
		}
	}
}

// dropIgnoredEvents takes the commits on ignored topics from a group's log.
func (c *catalog) dropIgnoredEvents(log *cluster.GroupLog) {
	if log != nil && len(log.Commits) > 0 { // so it is the group's own
		log.Commits = without(c, log.Commits, func(e cluster.CommitEvent) string { return e.Topic })
	}
}

// reportIgnored takes from snap the last of what is left out, and says how much that is.
func (r *Reader) reportIgnored(snap *cluster.Snapshot) {
	ignored := &snap.Ignored
	ignored.GroupPatterns, ignored.TopicPatterns = r.catalog.ignore.Groups, r.catalog.ignore.Topics
	if len(ignored.GroupPatterns) > 0 {
		addDetail(snap, cluster.SourceGroups, fmt.Sprintf("ignore.groups leaves out %s.", human.Count(ignored.Groups, "group")))
	}
	if len(ignored.TopicPatterns) == 0 {
		return
	}
	snap.Topics = slices.DeleteFunc(snap.Topics, func(t cluster.Topic) bool {
		return t.Name == offsetsTopic && attribution.MatchesAny(ignored.TopicPatterns, t.Name)
	})
	watched := snap.Groups[:0]
	for i, g := range r.chosen {
		if g.readsOnlyIgnored {
			ignored.Readers = append(ignored.Readers, g.Name)
		} else {
			watched = append(watched, snap.Groups[i])
		}
	}
	snap.Groups, ignored.Topics = watched, len(r.catalog.byName)-len(snap.Topics)
	addDetail(snap, cluster.SourceOffsets, fmt.Sprintf("ignore.topics leaves out %s.", human.Count(ignored.Topics, "topic")))
	if n := len(ignored.Readers); n > 0 {
		addDetail(snap, cluster.SourceOffsets, fmt.Sprintf("It also leaves out %s with no other topic.", human.Count(n, "group")))
	}
}

func addDetail(snap *cluster.Snapshot, source cluster.Source, sentence string) {
	for i := range snap.Sources {
		if status := &snap.Sources[i]; status.Source == source {
			status.Detail += " " + sentence
		}
	}
}

// IgnoredTopics returns the names of those that the cluster lists, in any order.
func (r *Reader) IgnoredTopics() (names []string) {
	for name, t := range r.catalog.byName {
		if t.ignored {
			names = append(names, name)
		}
	}
	return names
}
