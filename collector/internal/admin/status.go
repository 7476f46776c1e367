package admin

import (
	"fmt"
	"iter"
	"slices"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
)

// tally counts how many of a kind of fact are known.
type tally struct{ known, total int }

func (t *tally) add(known bool) {
	t.total++
	if known {
		t.known++
	}
}

func (t tally) complete() bool { return t.known == t.total }

// of words the tally: "12 groups", or "9 of 12 groups".
func (t tally) of(noun string) string {
	if t.complete() {
		return human.Count(t.total, noun)
	}
	return human.Int(int64(t.known)) + " of " + human.Count(t.total, noun)
}

// status is ok without gaps, and failed when they left nothing known.
func status(source cluster.Source, summary string, missing gaps, tallies ...tally) cluster.SourceStatus {
	state := cluster.SourceFailed
	switch {
	case len(missing) == 0 && !slices.ContainsFunc(tallies, func(t tally) bool { return !t.complete() }):
		state = cluster.SourceOK
	case slices.ContainsFunc(tallies, func(t tally) bool { return t.known > 0 }):
		state = cluster.SourcePartial
	}
	return cluster.SourceStatus{Source: source, State: state, Detail: summary + missing.causes(), Remedy: missing.remedies()}
}

func (r *Reader) groupsStatus(snap *cluster.Snapshot, missing gaps) cluster.SourceStatus {
	var lists, members tally
	filtered := false
	for _, b := range r.brokers {
		lists.add(len(b.listGaps) == 0)
		missing.add(b.memberGaps...)
		filtered = filtered || b.logDirs.denied
	}
	for i := range snap.Groups {
		if g := &snap.Groups[i]; g.Type == cluster.ClassicGroup || g.Type == cluster.ConsumerGroup {
			members.add(g.MembersKnown)
		}
	}
	summary := fmt.Sprintf("Listed the groups of %s, and read the members of %s.", lists.of("broker"), members.of("group"))
	result := status(cluster.SourceGroups, summary, missing, lists, members)
	// Kafka filters the list silently, but the same permission guards log dirs.
	if filtered && result.State == cluster.SourceOK {
		result.Detail += " Kafka lists only the groups that Rackpulse may describe, so there may be more."
		result.Remedy = listGroups.grant()
	}
	return result
}

func (r *Reader) offsetsStatus(snap *cluster.Snapshot) cluster.SourceStatus {
	var missing gaps
	var offsets, commits tally
	for _, b := range r.brokers {
		if b.failure != nil {
			missing.add(listOffsets.gap(b, b.failure))
		}
		missing.add(b.commitGaps...)
		missing.add(b.offsetGaps...)
	}
	for p := range partitions(snap) {
		offsets.add(p.Start.Known && p.End.Known)
		if !p.Leader.Known || r.broker(p.Leader.Value) == nil {
			missing.add(gap{cause: "Some partitions are offline, with no leader to ask"})
		}
	}
	for i := range snap.Groups {
		if g := &snap.Groups[i]; g.Kind().Has(cluster.Offsets) {
			commits.add(g.CommitsKnown)
		}
	}
	summary := fmt.Sprintf("Read the offsets of %s and the commits of %s.", offsets.of("partition"), commits.of("group"))
	return status(cluster.SourceOffsets, summary, missing, offsets, commits)
}

func (r *Reader) configsStatus(snap *cluster.Snapshot) cluster.SourceStatus {
	var missing gaps
	var brokers, topics tally
	for _, b := range r.brokers {
		brokers.add(b.config.known)
		missing.add(b.config.gap)
		if !b.config.known && b.failure != nil {
			missing.add(describeBrokerConfigs.gap(b, b.failure))
		}
	}
	for i := range snap.Topics {
		topics.add(snap.Topics[i].Config.Known)
		missing.add(r.topicConfigs[keyOf(&snap.Topics[i])].gap)
	}
	summary := fmt.Sprintf("Read the configs of %s and %s.", brokers.of("broker"), topics.of("topic"))
	return status(cluster.SourceConfigs, summary, missing, brokers, topics)
}

func (r *Reader) logDirsStatus(snap *cluster.Snapshot) cluster.SourceStatus {
	var missing gaps
	var sizes tally
	for _, b := range r.brokers {
		missing.add(b.logDirs.gaps...)
		if len(b.logDirs.topics) == 0 && b.failure != nil {
			missing.add(describeLogDirs.gap(b, b.failure))
		}
	}
	for p := range partitions(snap) {
		sizes.add(p.Size.Known)
	}
	result := status(cluster.SourceLogDirs, fmt.Sprintf("Read the size of %s.", sizes.of("partition")), missing, sizes)
	if len(missing) == 0 && !sizes.complete() { // waiting for the slow beat is no fault
		result.State = cluster.SourceOK
		result.Detail += fmt.Sprintf(" The rest follow within %d cycles.", logDirsBeat)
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
