package wire

import (
	"slices"
	"time"
)

const (
	// ListOffsetsVersion is the newest version that [Offsets] decodes.
	ListOffsetsVersion = 6
	// OffsetFetchVersion is the only version that [Commits] decodes, and the first that
	// takes several groups.
	OffsetFetchVersion = 8
)

// TopicOffsets are the offsets of some of a topic's partitions, in any order.
type TopicOffsets struct {
	Name       []byte
	Partitions []Offset
}

// Offset is one partition's offset, which is negative if it has none.
type Offset struct {
	Partition int32
	Code      int16
	Offset    int64
}

// offsetLists holds the topics of a response, and the offsets of them all.
type offsetLists struct {
	topics  []TopicOffsets
	offsets []Offset
}

// reset makes room for the offsets of a body of that size.
func (l *offsetLists) reset(bytes int) {
	const offsetBytes = 20 // the least that a partition with an offset takes
	l.topics, l.offsets = reuse(l.topics), slices.Grow(reuse(l.offsets), bytes/offsetBytes)
}

// read reads an array of topics, each with an array of partitions.
func (l *offsetLists) read(r *reader, partition func(*reader) Offset) []TopicOffsets {
	firstTopic := len(l.topics)
	for topics := r.count(); topics > 0 && r.Ok(); topics-- {
		name, first := r.text(), len(l.offsets)
		for n := r.count(); n > 0 && r.Ok(); n-- {
			l.offsets = append(l.offsets, partition(r))
			r.skipTags()
		}
		r.skipTags()
		l.topics = append(l.topics, TopicOffsets{name, l.offsets[first:]})
	}
	return l.topics[firstTopic:]
}

// Offsets is a ListOffsets response.
type Offsets struct {
	buffer
	Topics []TopicOffsets

	lists offsetLists
}

// Decode reads a response's body, and returns the delay that a quota has set.
func (o *Offsets) Decode(body []byte, version int16) (time.Duration, error) {
	r := newReader(body, version, 6)
	throttle := r.throttle(2)
	o.lists.reset(len(body))
	o.Topics = o.lists.read(&r, (*reader).listedOffset)
	return throttle, r.Complete()
}

func (r *reader) listedOffset() Offset {
	o := Offset{Partition: r.Int32(), Code: r.Int16(), Offset: -1}
	if r.version == 0 {
		for n := r.count(); n > 0; n-- { // one is asked for
			o.Offset = r.Int64()
		}
		return o
	}
	r.Int64() // timestamp
	o.Offset = r.Int64()
	if r.version >= 4 {
		r.Int32() // leader epoch
	}
	return o
}

// Commits is an OffsetFetch response.
type Commits struct {
	buffer
	Groups []GroupCommits

	lists offsetLists
}

// GroupCommits are one group's committed offsets.
type GroupCommits struct {
	Name   []byte
	Topics []TopicOffsets
	Code   int16
}

// Decode reads a response's body, and returns the delay that a quota has set.
func (c *Commits) Decode(body []byte, version int16) (time.Duration, error) {
	r := newReader(body, version, 6)
	throttle := r.throttle(3)
	c.Groups = reuse(c.Groups)
	c.lists.reset(len(body))
	for n := r.count(); n > 0 && r.Ok(); n-- {
		c.Groups = append(c.Groups, GroupCommits{Name: r.text(), Topics: c.lists.read(&r, (*reader).committedOffset), Code: r.Int16()})
		r.skipTags()
	}
	return throttle, r.Complete()
}

func (r *reader) committedOffset() Offset {
	o := Offset{Partition: r.Int32(), Offset: r.Int64()}
	r.Int32() // leader epoch
	r.text()  // metadata
	o.Code = r.Int16()
	return o
}
