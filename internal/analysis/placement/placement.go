// Package placement judges where a cluster keeps its replicas: what is lopsided
// now, and what would fail with each zone. It needs no state, so pages call it.
package placement

import (
	"maps"
	"slices"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// Report is the placement of some topics.
type Report struct {
	Total int // partitions
	// Partitions are those with a fault, or that may not survive the loss of a
	// zone, worst first.
	Partitions []Partition
	Faults     map[Fault]int // how many partitions have each
	Zones      []Zone        // by name
	Rackless   []int32       // brokers whose zone is not known
	// Unconfigured counts the partitions whose min.insync.replicas is not known.
	Unconfigured int
	Leadership
}

// Checked reports whether the count of a fault means anything. A count of none
// does not, where a rack or config that could raise it is unknown.
func (r *Report) Checked(fault Fault) bool {
	if r.Faults[fault] > 0 {
		return true
	}
	switch fault {
	case UnderMinInSync:
		return r.Unconfigured == 0
	case InSyncMissZone, ReplicasShareZone, FewerReplicasThanZones:
		return len(r.Rackless) == 0
	}
	return true
}

// Zone is a rack, with what its loss would do to the partitions that are online.
type Zone struct {
	Name             string
	Brokers, Leaders int
	Outcomes         [GoesOffline + 1]int // how many partitions have each
}

// Partition is the placement of one partition.
type Partition struct {
	Topic, Team string
	*cluster.Partition
	MinInSync cluster.Maybe[int]
	Faults    []Fault   // worst first
	IfLost    []Outcome // for each of the report's zones; nil while offline
}

// Label spells the partition as Kafka's logs do.
func (p *Partition) Label() string {
	return cluster.TopicPartition{Topic: p.Topic, Partition: p.ID}.Label()
}

// Worst returns the worst that the loss of one zone would do to the partition.
func (p *Partition) Worst() Outcome {
	if len(p.IfLost) == 0 {
		return Survives
	}
	return slices.Max(p.IfLost)
}

// Of judges the topics of one team, or all of them if team is empty.
func Of(c *insight.Cluster, team string) Report {
	l := layoutOf(c)
	r := Report{Faults: map[Fault]int{}, Rackless: l.rackless}
	for _, name := range l.zones {
		r.Zones = append(r.Zones, Zone{Name: name})
	}

	type exposure struct {
		*insight.Topic
		*cluster.Partition
	}
	led, byRank, exposed := map[int32]int{}, map[int][]exposure{}, 0
	for i := range c.Topics {
		topic := &c.Topics[i]
		if team != "" && topic.Team != team {
			continue
		}
		for j := range topic.Partitions {
			p := l.judge(topic, &topic.Partitions[j])
			if r.count(p); len(p.Faults) > 0 || p.Worst() != Survives {
				rank := p.rank()
				byRank[rank] = append(byRank[rank], exposure{topic, p.Partition})
				exposed++
			}
			if leader, ok := p.Leader.Get(); ok {
				led[leader]++
			}
		}
	}
	// Judging these again takes far less than growing and sorting a list of them.
	r.Partitions = slices.Grow(r.Partitions, exposed)
	for _, rank := range slices.Sorted(maps.Keys(byRank)) {
		for _, e := range byRank[rank] {
			p := *l.judge(e.Topic, e.Partition)
			p.Faults, p.IfLost = append([]Fault(nil), p.Faults...), append([]Outcome(nil), p.IfLost...)
			r.Partitions = append(r.Partitions, p)
		}
	}

	r.Leadership = leadershipOf(c, led)
	for _, b := range r.Leaders {
		if i, racked := slices.BinarySearch(l.zones, b.Rack); racked {
			r.Zones[i].Brokers++
			r.Zones[i].Leaders += b.Partitions
		}
	}
	return r
}

func (r *Report) count(p *Partition) {
	r.Total++
	if !p.MinInSync.Known {
		r.Unconfigured++
	}
	for _, fault := range p.Faults {
		r.Faults[fault]++
	}
	for i, outcome := range p.IfLost {
		r.Zones[i].Outcomes[outcome]++
	}
}

// rank is least for the worst. It puts what is failing now before what could fail.
func (p *Partition) rank() int {
	fault := len(Faults)
	if len(p.Faults) > 0 {
		fault = slices.Index(Faults, p.Faults[0])
	}
	failing := min(fault, slices.Index(Faults, UnderReplicated)+1)
	return failing<<16 | int(GoesOffline-p.Worst())<<8 | fault
}
