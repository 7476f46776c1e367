package batching

import (
	"cmp"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

// diskSizeMargin is the factor by which the size of the records being read may differ
// from the size of those on disk. It is assumed, not measured.
const diskSizeMargin = 1.25

// recompressionMargin is the factor by which the bytes that producers send may differ from
// those stored, where the broker recompresses. It is assumed, not measured.
const recompressionMargin = 5

// Size is the bytes on the wire for one offset, as a range.
type Size struct{ Low, Expected, High float64 }

// AsProduced returns the size that producers sent, given the size in the log. They may differ
// either way where the topic has its own compression.type, since the producers' codec is lost.
func (s Size) AsProduced(topic *cluster.Topic) Size {
	if !topic.Config.Value.BrokerCodec {
		return s
	}
	return Size{s.Low / recompressionMargin, s.Expected, s.High * recompressionMargin}
}

// Sizes gives the sizes of one topic's offsets.
type Sizes struct {
	topic  *cluster.Topic
	sample *topicSample // or nil
}

// Sizes returns those of a topic.
func (s Samples) Sizes(topic *cluster.Topic) Sizes { return Sizes{topic, s[topic.Name]} }

// Of returns the size of a partition's offsets, from the first source that has
// one: the partition's sampled batches, the topic's, or the log on disk.
func (s Sizes) Of(partition int32) (Size, bool) {
	var grown diskGrowth
	if sample := s.sample; sample != nil {
		if own := sample.mixed.sizes; int(partition) < len(own) && own[partition] > 0 {
			return Size{own[partition], own[partition], own[partition]}, true
		}
		if t := &sample.Mix; t.Offsets > 0 {
			bytes := t.WireBytes / t.Offsets
			return Size{bytes, bytes, bytes}, true
		}
		if int(partition) < len(sample.Disk) {
			grown = sample.Disk[partition]
		}
	}

	var whole, recent float64
	// Compaction keeps the offsets and drops the bytes.
	if log := s.topic.Partitions[partition].Size.Value; log.Offsets > 0 && !s.topic.Config.Value.Compacted {
		whole = float64(log.Bytes) / float64(log.Offsets)
	}
	recent = whole
	if grown.Offsets > 0 {
		recent = grown.Bytes / grown.Offsets
	}
	whole = cmp.Or(whole, recent)
	return Size{min(whole, recent) / diskSizeMargin, recent, max(whole, recent) * diskSizeMargin}, recent > 0
}

// diskGrowth tracks a log's size on disk. Its recent growth gives the size of new
// records, which the whole size does not once the log is compacted.
type diskGrowth struct {
	Last           cluster.LogSize
	Start          int64   // the local log's start offset when Last was read
	Bytes, Offsets float64 // growth; each reading counts twice as much as the one before
}

func (d *diskGrowth) observe(p *cluster.Partition, start cluster.Maybe[int64]) {
	size, ok := p.Size.Get()
	if !ok || size == d.Last {
		return
	}
	bytes, offsets := size.Bytes-d.Last.Bytes, size.Offsets-d.Last.Offsets
	if d.Last.Bytes > 0 && start == cluster.Some(d.Start) && bytes > 0 && offsets > 0 {
		d.Bytes, d.Offsets = d.Bytes/2+float64(bytes), d.Offsets/2+float64(offsets)
	}
	d.Last, d.Start = size, start.Value
}

// observeDisk is needed only until a batch of the topic has been sampled.
func (t *topicSample) observeDisk(topic *cluster.Topic) {
	if len(t.Tallies) > 0 {
		t.Disk = nil
		return
	}
	if missing := len(topic.Partitions) - len(t.Disk); missing > 0 {
		t.Disk = append(t.Disk, make([]diskGrowth, missing)...)
	}
	for i := range topic.Partitions {
		p := &topic.Partitions[i]
		t.Disk[i].observe(p, topic.LocalStart(p))
	}
}
