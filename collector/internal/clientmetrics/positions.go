package clientmetrics

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

func (m Measure) ofPartition() bool {
	return m == PartitionLag || m == PartitionLead || m == PartitionOffset
}

// partitionOf returns the partition that a sample of the measure is about, if it has one.
func (l *Labels) partitionOf(m Measure) (partition int32, ok bool) {
	if !m.ofPartition() || l.Topic == "" {
		return 0, false
	}
	id, err := strconv.ParseUint(l.Partition, 10, 31)
	return int32(id), err == nil
}

// positions lists the partitions for which the client reports an offset or a lead. A
// lag alone gives no position, as it says nothing of how old it is.
func (r *Report) positions() []cluster.Position {
	value := func(s series, m Measure) cluster.Maybe[int64] {
		s.measure = m
		sample, held := r.series[s]
		return count(number{Value: sample.Value, Known: held && usable(sample.Value) && !r.outdated(sample)})
	}
	var positions []cluster.Position
	for s, sample := range r.series {
		if s.measure != PartitionLead && s.measure != PartitionOffset || r.outdated(sample) {
			continue
		}
		positions = append(positions, cluster.Position{
			TopicPartition: cluster.TopicPartition{Topic: strings.ReplaceAll(s.topic, ".", "_"), Partition: s.partition},
			Offset:         value(s, PartitionOffset), Lead: value(s, PartitionLead), Lag: value(s, PartitionLag),
		})
	}
	// Kafka 4.1 reports topic a.b a second time, as a_b. The two are read moments apart.
	slices.SortFunc(positions, func(a, b cluster.Position) int {
		return cmp.Or(a.Compare(b.TopicPartition), cmp.Compare(b.Lead.Value, a.Lead.Value), cmp.Compare(b.Lag.Value, a.Lag.Value))
	})
	return slices.CompactFunc(positions, func(a, b cluster.Position) bool { return a.TopicPartition == b.TopicPartition })
}
