package admin

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/platform"
)

// coverage counts how many items of one kind were read.
type coverage struct{ known, total int }

func (c *coverage) add(known bool) {
	c.total++
	if known {
		c.known++
	}
}

func (c coverage) complete() bool { return c.known == c.total }

// describe returns text such as "12 groups" or "9 of 12 groups".
func (c coverage) describe(noun string) string {
	if c.complete() {
		return human.Count(c.total, noun)
	}
	return human.Int(int64(c.known)) + " of " + human.Count(c.total, noun)
}

// status is OK if everything was read without problems, partial if something was read,
// and otherwise failed. An optional source whose APIs the cluster lacks is off instead.
func status(source cluster.Source, summary string, missing problems, coverages ...coverage) cluster.SourceStatus {
	state := cluster.SourceFailed
	switch {
	case len(missing) == 0 && !slices.ContainsFunc(coverages, func(c coverage) bool { return !c.complete() }):
		state = cluster.SourceOK
	case slices.ContainsFunc(coverages, func(c coverage) bool { return c.known > 0 }):
		state = cluster.SourcePartial
	case source != cluster.SourceGroups && source != cluster.SourceOffsets && missing.allUnserved():
		return cluster.SourceStatus{Source: source, State: cluster.SourceOff, NotOffered: true, Detail: strings.TrimSpace(missing.causes())}
	}
	return cluster.SourceStatus{Source: source, State: state, Detail: summary + missing.causes(), Remedy: missing.remedies()}
}

func (r *Reader) groupsStatus(snap *cluster.Snapshot, missing problems) cluster.SourceStatus {
	var lists, members coverage
	filtered := false
	for _, b := range r.brokers {
		lists.add(len(b.listProblems) == 0)
		missing.add(b.memberProblems...)
		filtered = filtered || b.logDirs.denied
	}
	for i := range snap.Groups {
		if g := &snap.Groups[i]; g.Type == cluster.ClassicGroup || slices.Contains(timedTypes, g.Type) {
			members.add(g.MembersKnown)
		}
	}
	summary := fmt.Sprintf("Listed the groups of %s, and read the members of %s.", lists.describe("broker"), members.describe("group"))
	result := status(cluster.SourceGroups, summary, missing, lists, members)
	// Without Describe on the cluster, Kafka filters the list silently.
	// DescribeLogDirs needs the same ACL, so its denial reveals the filtering, unless
	// the platform denies it to everyone.
	if filtered && platform.Of(snap.Platform.Value).Offers(cluster.SourceLogDirs) && result.State == cluster.SourceOK {
		result.Detail += " Kafka lists only the groups that Rackpulse may describe, so there may be more."
		result.Remedy = listGroups.grant()
	}
	return result
}

func (r *Reader) offsetsStatus(snap *cluster.Snapshot) cluster.SourceStatus {
	var missing problems
	var offsets, commits coverage
	for _, b := range r.brokers {
		if b.failure != nil {
			missing.add(listOffsets.problem(b, b.failure))
		}
		missing.add(b.commitProblems...)
		missing.add(b.offsetProblems...)
	}
	for p := range partitions(snap) {
		offsets.add(p.Start.Known && p.End.Known)
		if !p.Leader.Known || r.broker(p.Leader.Value) == nil {
			missing.add(problem{cause: "Some partitions are offline, with no leader to ask"})
		}
	}
	for i := range snap.Groups {
		if g := &snap.Groups[i]; g.Kind().Has(cluster.Offsets) {
			commits.add(g.CommitsKnown)
		}
	}
	summary := fmt.Sprintf("Read the offsets of %s and the commits of %s.", offsets.describe("partition"), commits.describe("group"))
	return status(cluster.SourceOffsets, summary, missing, offsets, commits)
}

func (r *Reader) configsStatus(snap *cluster.Snapshot) cluster.SourceStatus {
	var missing problems
	var brokers, topics coverage
	for _, b := range r.brokers {
		brokers.add(b.config.known)
		missing.add(b.config.problem)
		if !b.config.known && b.failure != nil {
			missing.add(describeBrokerConfigs.problem(b, b.failure))
		}
	}
	for i := range snap.Topics {
		topics.add(snap.Topics[i].Config.Known)
		missing.add(r.topicConfigs[keyOf(&snap.Topics[i])].problem)
	}
	summary := fmt.Sprintf("Read the configs of %s and %s.", brokers.describe("broker"), topics.describe("topic"))
	return status(cluster.SourceConfigs, summary, missing, brokers, topics)
}

func (r *Reader) logDirsStatus(snap *cluster.Snapshot) cluster.SourceStatus {
	var missing problems
	var sizes coverage
	for _, b := range r.brokers {
		missing.add(b.logDirs.problems...)
		missing.add(b.localStartProblem)
		if len(b.logDirs.topics) == 0 && b.failure != nil {
			missing.add(describeLogDirs.problem(b, b.failure))
		}
	}
	for p := range partitions(snap) {
		sizes.add(p.Size.Known)
	}
	result := status(cluster.SourceLogDirs, fmt.Sprintf("Read the size of %s.", sizes.describe("partition")), missing, sizes)
	if len(missing) == 0 && !sizes.complete() { // the rest are only waiting for the next refresh
		result.State = cluster.SourceOK
		result.Detail += fmt.Sprintf(" The rest will be read within %d collections.", logDirsRefreshCycles)
	}
	return result
}

func partitions(snap *cluster.Snapshot) iter.Seq[*cluster.Partition] {
	return func(yield func(*cluster.Partition) bool) {
		for i := range snap.Topics {
			for j := range snap.Topics[i].Partitions {
				if !yield(&snap.Topics[i].Partitions[j]) {
					return
				}
			}
		}
	}
}
