package metrics

import (
	"iter"
	"strconv"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// The names and labels in this file are those of github.com/danielqsj/kafka_exporter,
// so that dashboards and rules written for it keep working.

// partitionFamilies have a series for each partition.
var partitionFamilies = []struct {
	name, help string
	value      func(*cluster.Partition) (int64, bool)
}{
	{"kafka_topic_partition_current_offset", "The partition's high watermark.",
		func(p *cluster.Partition) (int64, bool) { return p.End.Get() }},
	{"kafka_topic_partition_oldest_offset", "The partition's first offset.",
		func(p *cluster.Partition) (int64, bool) { return p.Start.Get() }},
	{"kafka_topic_partition_leader", "The id of the broker that leads the partition.",
		func(p *cluster.Partition) (int64, bool) { return int64(p.Leader.Value), p.Leader.Known }},
	{"kafka_topic_partition_leader_is_preferred", "1 if the partition's first replica leads, else 0.",
		func(p *cluster.Partition) (int64, bool) {
			return boolValue(len(p.Replicas) > 0 && p.Leader == cluster.Some(p.Replicas[0])), true
		}},
	{"kafka_topic_partition_replicas", "The partition's replicas.",
		func(p *cluster.Partition) (int64, bool) { return int64(len(p.Replicas)), true }},
	{"kafka_topic_partition_in_sync_replica", "The partition's replicas that are in sync.",
		func(p *cluster.Partition) (int64, bool) { return int64(len(p.InSync)), true }},
	{"kafka_topic_partition_under_replicated_partition", "1 if a replica of the partition is out of sync, else 0.",
		func(p *cluster.Partition) (int64, bool) {
			return boolValue(len(p.InSync) < len(p.Replicas)), true
		}},
}

// commitFamilies have a series for each commit of each group, and a family of
// sums by topic.
var commitFamilies = []struct {
	name, help string
	value      func(*insight.Partition) (int64, bool)
}{
	{"kafka_consumergroup_current_offset", "The group's committed offset",
		func(p *insight.Partition) (int64, bool) { return p.Commit.Get() }},
	{"kafka_consumergroup_lag", "The high watermark less the group's committed offset",
		func(p *insight.Partition) (int64, bool) {
			// These add up to the end minus the commit, or to the broker's lag for a share group.
			if p.Lag.Known() && p.Commit.Value <= p.End.Value {
				return p.Lag.Value + p.Expired + p.Markers, true
			}
			return p.End.Value - p.Commit.Value, p.End.Known && p.Commit.Known
		}},
}

func writeKafkaExporter(w *textWriter) {
	w.brokers()
	w.topics()
	w.groups()
}

func (w *textWriter) brokers() {
	for v := range w.family("kafka_brokers", "Brokers that the cluster lists as alive.") {
		var alive int64
		for i := range v.Brokers {
			alive += boolValue(!v.Brokers[i].Absent)
		}
		w.sample(alive)
	}
	for v := range w.family("kafka_broker_info", "1 for each broker that the cluster lists as alive.") {
		for i := range v.Brokers {
			if b := &v.Brokers[i]; !b.Absent {
				w.sample(1, "address", b.Address, "id", strconv.Itoa(int(b.ID)))
			}
		}
	}
}

func (w *textWriter) topics() {
	for v := range w.family("kafka_topic_partitions", "The topic's partitions.") {
		for i := range v.Topics {
			if t := &v.Topics[i]; len(t.Partitions) > 0 {
				w.sample(int64(len(t.Partitions)), "topic", t.Name)
			}
		}
	}
	for _, f := range partitionFamilies {
		for v := range w.family(f.name, f.help) {
			for i := range v.Topics {
				t := &v.Topics[i]
				if !v.detailed[t.Name] {
					continue
				}
				w.beginPartitions(t.Name)
				for j := range t.Partitions {
					if value, known := f.value(&t.Partitions[j]); known {
						w.partitionSample(t.Partitions[j].ID, value)
					}
				}
			}
		}
	}
}

func (w *textWriter) groups() {
	for v := range w.family("kafka_consumergroup_members", "The group's members.") {
		for _, g := range v.groups {
			if count, known := g.MemberCount.Get(); known {
				w.sample(int64(count), "consumergroup", g.Name)
			}
		}
	}
	for _, f := range commitFamilies {
		for v := range w.family(f.name, f.help+".") {
			for group, partitions := range v.partitionsByTopic() {
				if !v.detailed[partitions[0].Topic] {
					continue
				}
				w.beginPartitions(partitions[0].Topic, "consumergroup", group)
				for i := range partitions {
					if value, known := f.value(&partitions[i]); known {
						w.partitionSample(partitions[i].Partition, value)
					}
				}
			}
		}
		for v := range w.family(f.name+"_sum", f.help+", summed over the topic's partitions.") {
			for group, partitions := range v.partitionsByTopic() {
				if sum, known := sumOf(partitions, f.value); known {
					w.sample(sum, "consumergroup", group, "topic", partitions[0].Topic)
				}
			}
		}
	}
}

// partitionsByTopic yields each group's name and partitions, one topic at a time.
func (v *view) partitionsByTopic() iter.Seq2[string, []insight.Partition] {
	return func(yield func(string, []insight.Partition) bool) {
		for _, g := range v.groups {
			for rest := g.AllPartitions(); len(rest) > 0; {
				n := 1
				for n < len(rest) && rest[n].Topic == rest[0].Topic {
					n++
				}
				if !yield(g.Name, rest[:n]) {
					return
				}
				rest = rest[n:]
			}
		}
	}
}

// sumOf adds up the known values. The sum is known if any value is.
func sumOf(partitions []insight.Partition, value func(*insight.Partition) (int64, bool)) (sum int64, known bool) {
	for i := range partitions {
		if n, ok := value(&partitions[i]); ok {
			sum, known = sum+n, true
		}
	}
	return sum, known
}
