package wire

import (
	"encoding/binary"
	"iter"
	"time"
)

// MetadataVersion is the newest version that [Metadata] decodes.
const MetadataVersion = 11

// Metadata is a Metadata response.
type Metadata struct {
	buffer
	Brokers   []Broker
	ClusterID string
	Topics    []Topic
}

// Broker is a live broker.
type Broker struct {
	ID, Port   int32
	Host, Rack string
}

// Topic is a topic in the metadata.
type Topic struct {
	Name           []byte
	ID             [16]byte // zero before version 10
	Internal       bool
	PartitionCount int

	partitions reader
}

// Partition is a partition's placement.
type Partition struct {
	ID, Leader       int32 // Leader is negative while there is none
	Replicas, InSync BrokerIDs
}

// Decode reads a response's body, and returns the delay that a quota has set.
func (m *Metadata) Decode(body []byte, version int16) (time.Duration, error) {
	r := newReader(body, version, 9)
	throttle := r.throttle(3)
	m.Brokers, m.ClusterID, m.Topics = reuse(m.Brokers), "", reuse(m.Topics)
	for n := r.count(); n > 0 && r.Ok(); n-- {
		b := Broker{ID: r.Int32(), Host: string(r.text()), Port: r.Int32()}
		if version >= 1 {
			b.Rack = string(r.text())
		}
		r.skipTags()
		m.Brokers = append(m.Brokers, b)
	}
	if version >= 2 {
		m.ClusterID = string(r.text())
	}
	if version >= 1 {
		r.Int32() // controller
	}
	for n := r.count(); n > 0 && r.Ok(); n-- {
		m.Topics = append(m.Topics, r.topic())
	}
	return throttle, r.Complete()
}

func (r *reader) topic() Topic {
	r.Int16() // error code; such a topic has no partitions
	t := Topic{Name: r.text()}
	if r.version >= 10 {
		t.ID = r.Uuid()
	}
	t.Internal = r.version >= 1 && r.Bool()
	t.PartitionCount = r.count()
	t.partitions = *r
	for n := t.PartitionCount; n > 0 && r.Ok(); n-- {
		r.partition()
	}
	if r.version >= 8 {
		r.Int32() // authorized operations
	}
	r.skipTags()
	return t
}

// Partitions yields the topic's partitions, in any order.
func (t *Topic) Partitions() iter.Seq[Partition] {
	return func(yield func(Partition) bool) {
		r := t.partitions
		for range t.PartitionCount {
			if !yield(r.partition()) {
				return
			}
		}
	}
}

func (r *reader) partition() Partition {
	r.Int16() // error code
	p := Partition{ID: r.Int32(), Leader: r.Int32()}
	if r.version >= 7 {
		r.Int32() // leader epoch
	}
	p.Replicas, p.InSync = r.brokerIDs(), r.brokerIDs()
	if r.version >= 5 {
		r.brokerIDs() // offline replicas
	}
	r.skipTags()
	return p
}

// BrokerIDs is an encoded list of brokers.
type BrokerIDs []byte

const idBytes = 4

func (r *reader) brokerIDs() BrokerIDs { return r.Span(idBytes * r.count()) }

func (ids BrokerIDs) at(i int) int32 { return int32(binary.BigEndian.Uint32(ids[idBytes*i:])) }

// Decode returns the first of known that equals the list, or else a new slice.
func (ids BrokerIDs) Decode(known ...[]int32) []int32 {
	for _, list := range known {
		if ids.equal(list) {
			return list
		}
	}
	list := make([]int32, len(ids)/idBytes)
	for i := range list {
		list[i] = ids.at(i)
	}
	return list
}

func (ids BrokerIDs) equal(list []int32) bool {
	if len(ids) != idBytes*len(list) {
		return false
	}
	for i, id := range list {
		if ids.at(i) != id {
			return false
		}
	}
	return true
}
