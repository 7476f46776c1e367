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
	value := func(p point, m Measure) cluster.Maybe[int64] {
		i, held := search(r.points, series{p.place, p.partition, m})
		if !held || r.outdated(r.points[i]) {
			return cluster.Maybe[int64]{}
		}
		return count(number{Value: r.points[i].value, Known: usable(r.points[i].value)})
	}
	var positions []cluster.Position
	for _, p := range r.points {
		if p.measure != PartitionLead && p.measure != PartitionOffset || r.outdated(p) {
			continue
		}
		positions = append(positions, cluster.Position{
			TopicPartition: cluster.TopicPartition{Topic: strings.ReplaceAll(p.topic, ".", "_"), Partition: p.partition},
			Offset:         value(p, PartitionOffset), Lead: value(p, PartitionLead), Lag: value(p, PartitionLag),
		})
	}
	// Kafka 4.1 reports topic a.b a second time, as a_b. The two are read moments apart.
	slices.SortFunc(positions, func(a, b cluster.Position) int {
		return cmp.Or(a.Compare(b.TopicPartition), cmp.Compare(b.Lead.Value, a.Lead.Value), cmp.Compare(b.Lag.Value, a.Lag.Value))
	})
	return slices.CompactFunc(positions, func(a, b cluster.Position) bool { return a.TopicPartition == b.TopicPartition })
}
