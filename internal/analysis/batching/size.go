package batching

import "github.com/rackpulse/rackpulse/internal/cluster"

// diskDoubt is the factor by which the records being read are allowed to differ
// from those on disk. It is an assumption, not a measurement.
const diskDoubt = 1.25

// Size is what one offset weighs on the wire, in bytes. It is a range only where
// it comes from the size of the log on disk.
type Size struct{ Low, Expected, High float64 }

// SizeOf returns the size of a partition's offsets: by its own sampled batches,
// else by its topic's, else by its log on disk.
func (s Samples) SizeOf(topic *cluster.Topic, partition int32) (Size, bool) {
	var grown diskGrowth
	if sample := s[topic.Name]; sample != nil {
		t := &sample.Mix
		if int(partition) < len(sample.Partitions) && sample.Partitions[partition].Tally.Offsets > 0 {
			t = &sample.Partitions[partition].Tally
		}
		if t.Offsets > 0 {
			bytes := t.WireBytes / t.Offsets
			return Size{bytes, bytes, bytes}, true
		}
		if int(partition) < len(sample.Disk) {
			grown = sample.Disk[partition]
		}
	}

	var whole, recent float64
	// Compaction keeps the offsets and drops the bytes.
	if log := topic.Partitions[partition].Size.Value; log.Offsets > 0 && !topic.Config.Value.Compacted {
		whole = float64(log.Bytes) / float64(log.Offsets)
	}
	if recent = whole; grown.Offsets > 0 {
		recent = grown.Bytes / grown.Offsets
	}
	if whole == 0 {
		whole = recent
	}
	return Size{min(whole, recent) / diskDoubt, recent, max(whole, recent) * diskDoubt}, recent > 0
}

// diskGrowth follows a log on disk. What it lately grew by tells the size of new
// records, which the whole log does not once it is compacted or tiered.
type diskGrowth struct {
	Last           cluster.LogSize
	Start          int64   // of the log, when Last was read
	Bytes, Offsets float64 // each reading counts twice as much as the one before
}

func (d *diskGrowth) observe(p *cluster.Partition) {
	size, ok := p.Size.Get()
	if !ok || size == d.Last {
		return
	}
	bytes, offsets := size.Bytes-d.Last.Bytes, size.Offsets-d.Last.Offsets
	if d.Last.Bytes > 0 && p.Start == cluster.Some(d.Start) && bytes > 0 && offsets > 0 {
		d.Bytes, d.Offsets = d.Bytes/2+float64(bytes), d.Offsets/2+float64(offsets)
	}
	d.Last, d.Start = size, p.Start.Value
}

// followDisk is needed only until a batch of the topic has been sampled.
func (t *topicSample) followDisk(topic *cluster.Topic) {
	if len(t.Partitions) > 0 {
		t.Disk = nil
		return
	}
	if missing := len(topic.Partitions) - len(t.Disk); missing > 0 {
		t.Disk = append(t.Disk, make([]diskGrowth, missing)...)
	}
	for i := range topic.Partitions {
		t.Disk[i].observe(&topic.Partitions[i])
	}
}
