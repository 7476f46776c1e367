package analysis

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

var foreignKeyJoinTopic = regexp.MustCompile(`(-subscription-(registration|response)|KTABLE-FK-JOIN-SUBSCRIPTION-(REGISTRATION|RESPONSE)-\d+)-topic$`)

// streamsRole returns the role that a topic's name gives it in an application. Kafka
// Streams names each internal topic APPLICATION-NAME-SUFFIX.
func streamsRole(application, topic string) insight.StreamsRole {
	rest, named := strings.CutPrefix(topic, application)
	switch {
	case !named || !strings.HasPrefix(rest, "-"):
	case strings.HasSuffix(rest[1:], "-repartition"):
		return insight.StreamsRepartition
	case strings.HasSuffix(rest[1:], "-changelog"):
		return insight.StreamsChangelog
	case foreignKeyJoinTopic.MatchString(rest):
		return insight.StreamsForeignKeyJoin
	}
	return insight.StreamsInput
}

// readsBack reports whether an application reads the topic through its group, and deletes
// the records that it has committed.
func readsBack(role insight.StreamsRole) bool {
	return role == insight.StreamsRepartition || role == insight.StreamsForeignKeyJoin
}

// withPurges returns the group with no commit before the start of one of its own
// repartition topics. Streams deletes records there as soon as it has committed them, and
// commits are read before start offsets, so such a commit is only out of date. A topic
// that has been given a retention limit can really lose records, and is left alone.
func withPurges(seen *cluster.Group, snap *cluster.Snapshot) *cluster.Group {
	out := seen
	// Commits are sorted, so those of topics that begin with the group's name stand together.
	first, _ := slices.BinarySearchFunc(seen.Commits, seen.Name, func(c cluster.Commit, name string) int { return cmp.Compare(c.Topic, name) })
	for i := first; i < len(seen.Commits) && strings.HasPrefix(seen.Commits[i].Topic, seen.Name); i++ {
		commit := &seen.Commits[i]
		if !readsBack(streamsRole(seen.Name, commit.Topic)) {
			continue
		}
		topic := snap.Topic(commit.Topic)
		p := topic.Partition(commit.Partition)
		if p == nil || p.Start.Value <= commit.Offset || topic.Config.Value.Retention > 0 || topic.Config.Value.RetentionBytes > 0 {
			continue
		}
		if out == seen {
			out = new(*seen)
			out.Commits = slices.Clone(seen.Commits)
		}
		out.Commits[i] = cluster.Commit{TopicPartition: commit.TopicPartition, Offset: p.Start.Value}
	}
	return out
}

// describeStreams finds the Kafka Streams applications and their internal topics.
func (c *cycle) describeStreams() {
	for i := range c.out.Groups {
		if g := &c.out.Groups[i]; isStreams(g) {
			g.Streams = streamsTopics(g)
		}
	}
	for i := range c.out.Topics {
		c.assignChangelog(&c.out.Topics[i])
	}
	for i := range c.out.Groups {
		g := &c.out.Groups[i]
		if g.Streams == nil {
			continue
		}
		slices.SortFunc(g.Streams.Topics, func(a, b insight.StreamsTopic) int { return cmp.Compare(a.Name, b.Name) })
		for _, t := range g.Streams.Topics {
			if topic := c.out.Topic(t.Name); topic != nil && t.Role != insight.StreamsInput {
				topic.Owner = cluster.Some(insight.StreamsOwner{Application: g.Name, Role: t.Role})
			}
		}
	}
}

// isStreams also knows a stopped application, for which Kafka shows no assignor, by its
// commits on its own repartition topics.
func isStreams(g *insight.Group) bool {
	return g.Kind == cluster.KindStreams || g.Kind == cluster.KindStreamsProtocol ||
		g.Assignor == "" && slices.ContainsFunc(g.Partitions, func(p insight.Partition) bool { return p.Partition == 0 && readsBack(streamsRole(g.Name, p.Topic)) })
}

// streamsTopics sums an application's lag by topic, and by whether the topic is internal.
func streamsTopics(g *insight.Group) *insight.Streams {
	out := &insight.Streams{}
	var input, internal lagSum
	for rest := g.Partitions; len(rest) > 0; {
		name, unsubscribed := rest[0].Topic, rest[0].Unsubscribed
		role, total := streamsRole(g.Name, name), &internal
		if !readsBack(role) { // a changelog has no commits, so one that has is somebody's input
			role, total = insight.StreamsInput, &input
		}
		var topic lagSum
		for ; len(rest) > 0 && rest[0].Topic == name; rest = rest[1:] {
			topic.add(&rest[0])
			total.add(&rest[0])
		}
		if !unsubscribed {
			out.Topics = append(out.Topics, insight.StreamsTopic{Name: name, Role: role, Lag: topic.total()})
		}
	}
	out.InputLag, out.InternalLag = input.total(), internal.total()
	switch {
	case !g.Records.Known():
		out.InputLag, out.InternalLag = g.Records, g.Records
	case !slices.ContainsFunc(out.Topics, func(t insight.StreamsTopic) bool { return readsBack(t.Role) }):
		out.InternalLag = cluster.Measure[int64](0, "it reads no internal topic")
	}
	return out
}

// lagSum adds up the partitions that count towards a group's lag.
type lagSum struct {
	sum       cluster.Sum[int64]
	committed bool
}

func (s *lagSum) add(p *insight.Partition) {
	if p.Commit.Known && !p.Unsubscribed {
		s.sum.Add(p.Lag.Figure())
		s.committed = true
	}
}

func (s *lagSum) total() cluster.Figure[int64] {
	if !s.committed {
		return cluster.Missing[int64](insight.NoCommit.String())
	}
	return s.sum.Total(insight.FromOffsets.String(), "some partitions could not be read")
}

// assignChangelog gives a changelog to the application with the longest id that begins its
// name, since orders-v2-counts-changelog begins with both orders and orders-v2.
func (c *cycle) assignChangelog(topic *insight.Topic) {
	rest, isChangelog := strings.CutSuffix(topic.Name, "-changelog")
	for isChangelog && strings.Contains(rest, "-") {
		rest = rest[:strings.LastIndexByte(rest, '-')]
		g := c.out.Group(rest)
		if g == nil || g.Streams == nil && g.Assignor != "" {
			continue
		}
		// A group with no known assignor may be a stopped application, so the search ends there too.
		if g.Streams != nil && !slices.Contains(topic.Groups, g.Name) {
			lag := cluster.Missing[int64]("a changelog is read only to restore state, with no commits")
			g.Streams.Topics = append(g.Streams.Topics, insight.StreamsTopic{Name: topic.Name, Role: insight.StreamsChangelog, Lag: lag})
		}
		return
	}
}
