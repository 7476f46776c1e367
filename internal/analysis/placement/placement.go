// Package placement judges where a cluster keeps its replicas: what is lopsided
// now, and what would fail with each zone. It needs no state, so pages call it.
package placement

import (
	"cmp"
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
	Outcomes         map[Outcome]int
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
		r.Zones = append(r.Zones, Zone{Name: name, Outcomes: map[Outcome]int{}})
	}

	led := map[int32]int{}
	for i := range c.Topics {
		topic := &c.Topics[i]
		if team != "" && topic.Team != team {
			continue
		}
		for j := range topic.Partitions {
			p := l.judge(topic, &topic.Partitions[j])
			r.count(&p)
			if leader, ok := p.Leader.Get(); ok {
				led[leader]++
			}
		}
	}
	slices.SortStableFunc(r.Partitions, worstFirst)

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
	if len(p.Faults) > 0 || p.Worst() != Survives {
		r.Partitions = append(r.Partitions, *p)
	}
}

// worstFirst puts what is failing now before what could fail.
func worstFirst(a, b Partition) int {
	rank := func(p *Partition) int {
		if len(p.Faults) == 0 {
			return len(Faults)
		}
		return slices.Index(Faults, p.Faults[0])
	}
	failing := slices.Index(Faults, UnderReplicated) + 1
	return cmp.Or(cmp.Compare(min(rank(&a), failing), min(rank(&b), failing)),
		cmp.Compare(b.Worst(), a.Worst()), cmp.Compare(rank(&a), rank(&b)))
}
