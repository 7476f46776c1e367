package placement

import (
	"slices"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// Fault is something amiss with a partition now. One that depends on an unknown
// rack or config is reported only where it holds whatever that turns out to be.
type Fault string

// The faults.
const (
	Offline         Fault = "offline"
	UnderMinInSync  Fault = "under-min-isr"
	UnderReplicated Fault = "under-replicated"
	// InSyncMissZone is a zone that holds a replica, but none in sync.
	InSyncMissZone Fault = "isr-misses-a-zone"
	// ReplicasShareZone is a zone with several replicas while another has none.
	ReplicasShareZone Fault = "replicas-share-a-zone"
	// FewerReplicasThanZones may well be meant, but some readers must then cross.
	FewerReplicasThanZones Fault = "fewer-replicas-than-zones"
	NotPreferredLeader     Fault = "not-preferred-leader"
)

// Faults lists them all, worst first.
var Faults = []Fault{Offline, UnderMinInSync, UnderReplicated, InSyncMissZone, ReplicasShareZone, FewerReplicasThanZones, NotPreferredLeader}

// Outcome is what the loss of a zone would do to a partition. A worse one compares
// greater.
type Outcome uint8

// The outcomes.
const (
	Survives     Outcome = iota
	Unknown              // it depends on a rack or on min.insync.replicas, which is not known
	GoesUnderMin         // it could be read, but would refuse writes with acks=all
	GoesOffline          // no in-sync replica would be left to lead it
)

func (o Outcome) String() string {
	return [...]string{"survives", "unknown", "under-min-isr", "offline"}[o]
}

// layout says which zone each broker is in.
type layout struct {
	zones    []string // sorted
	zoneOf   map[int32]int
	rackless []int32
	// The memory that judge uses again for each partition.
	replicas, inSync []int
	judged           Partition
}

func layoutOf(c *insight.Cluster) *layout {
	l := &layout{zoneOf: map[int32]int{}}
	for i := range c.Brokers {
		if b := &c.Brokers[i]; b.Rack == "" {
			l.rackless = append(l.rackless, b.ID)
		} else {
			l.zones = append(l.zones, b.Rack)
		}
	}
	slices.Sort(l.zones)
	l.zones = slices.Compact(l.zones)
	for i := range c.Brokers {
		if zone, racked := slices.BinarySearch(l.zones, c.Brokers[i].Rack); racked {
			l.zoneOf[c.Brokers[i].ID] = zone
		}
	}
	l.replicas, l.inSync = make([]int, len(l.zones)), make([]int, len(l.zones))
	return l
}

// spread counts replicas by zone.
type spread struct {
	in       []int // as layout.zones
	zones    int   // that hold any
	unplaced int
}

func (l *layout) spread(brokers []int32, in []int) spread {
	clear(in)
	s := spread{in: in}
	for _, id := range brokers {
		zone, racked := l.zoneOf[id]
		if !racked {
			s.unplaced++
		} else if s.in[zone]++; s.in[zone] == 1 {
			s.zones++
		}
	}
	return s
}

// judge returns a partition that is valid until the next call.
func (l *layout) judge(t *insight.Topic, partition *cluster.Partition) *Partition {
	p := &l.judged
	*p = Partition{Topic: t.Name, Team: t.Team, Partition: partition, Faults: p.Faults[:0], IfLost: p.IfLost[:0]}
	p.MinInSync = cluster.Maybe[int]{Value: t.Config.Value.MinInSync, Known: t.Config.Known && t.Config.Value.MinInSync > 0}

	replicas, inSync := l.spread(p.Replicas, l.replicas), l.spread(p.InSync, l.inSync)
	leader, online := p.Leader.Get()
	note := func(fault Fault, found bool) {
		if found {
			p.Faults = append(p.Faults, fault)
		}
	}
	note(Offline, !online)
	note(UnderMinInSync, online && p.MinInSync.Known && len(p.InSync) < p.MinInSync.Value)
	note(UnderReplicated, online && len(p.InSync) < len(p.Replicas))
	note(InSyncMissZone, online && inSync.zones+inSync.unplaced < replicas.zones)
	note(ReplicasShareZone, replicas.zones+replicas.unplaced < min(len(p.Replicas), len(l.zones)))
	note(FewerReplicasThanZones, len(p.Replicas) < len(l.zones))
	note(NotPreferredLeader, online && len(p.Replicas) > 0 && leader != p.Replicas[0])

	if online {
		p.IfLost = append(p.IfLost, make([]Outcome, len(l.zones))...)
		for zone, lost := range inSync.in {
			// A replica with no rack may be in the lost zone, or in another.
			if p.IfLost[zone] = p.without(lost); p.IfLost[zone] != p.without(lost+inSync.unplaced) {
				p.IfLost[zone] = Unknown
			}
		}
	}
	return p
}

// without returns the outcome of losing that many in-sync replicas.
func (p *Partition) without(lost int) Outcome {
	switch left := len(p.InSync) - lost; {
	case lost == 0:
		return Survives
	case left == 0:
		return GoesOffline
	case !p.MinInSync.Known:
		return Unknown
	case left < p.MinInSync.Value:
		return GoesUnderMin
	}
	return Survives
}
