package metrics

import (
	"bufio"
	"iter"
	"slices"
	"strconv"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// The names and labels in this file are those of github.com/danielqsj/kafka_exporter,
// so that dashboards and rules written for it keep working.

// logFamilies have a series for each partition.
var logFamilies = []struct {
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
			return truth[int64](len(p.Replicas) > 0 && p.Leader == cluster.Some(p.Replicas[0])), true
		}},
	{"kafka_topic_partition_replicas", "The partition's replicas.",
		func(p *cluster.Partition) (int64, bool) { return int64(len(p.Replicas)), true }},
	{"kafka_topic_partition_in_sync_replica", "The partition's replicas that are in sync.",
		func(p *cluster.Partition) (int64, bool) { return int64(len(p.InSync)), true }},
	{"kafka_topic_partition_under_replicated_partition", "1 if a replica of the partition is out of sync, else 0.",
		func(p *cluster.Partition) (int64, bool) { return truth[int64](len(p.InSync) < len(p.Replicas)), true }},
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
			return p.End.Value - p.Commit.Value, p.End.Known && p.Commit.Known
		}},
}

func writeKafkaExporter(out *bufio.Writer, views []view) {
	page := page{out: out, views: slices.DeleteFunc(slices.Clone(views), func(v view) bool { return !v.current })}
	page.brokers()
	page.topics()
	page.groups()
}

func (p *page) brokers() {
	for v := range p.family("kafka_brokers", "Brokers that the cluster lists as alive.") {
		var alive int64
		for i := range v.Brokers {
			alive += truth[int64](!v.Brokers[i].Absent)
		}
		p.sample(alive)
	}
	for v := range p.family("kafka_broker_info", "1 for each broker that the cluster lists as alive.") {
		for i := range v.Brokers {
			if b := &v.Brokers[i]; !b.Absent {
				p.sample(1, "address", b.Address, "id", decimal(b.ID))
			}
		}
	}
}

func (p *page) topics() {
	for v := range p.family("kafka_topic_partitions", "The topic's partitions.") {
		for i := range v.Topics {
			if t := &v.Topics[i]; len(t.Partitions) > 0 {
				p.sample(int64(len(t.Partitions)), "topic", t.Name)
			}
		}
	}
	for _, f := range logFamilies {
		for v := range p.family(f.name, f.help) {
			for t, partition := range v.logs() {
				if value, known := f.value(partition); known {
					p.sample(value, "partition", decimal(partition.ID), "topic", t.Name)
				}
			}
		}
	}
}

func (p *page) groups() {
	for v := range p.family("kafka_consumergroup_members", "The group's members.") {
		for i := range v.Groups {
			if count, known := v.Groups[i].MemberCount.Get(); known {
				p.sample(int64(count), "consumergroup", v.Groups[i].Name)
			}
		}
	}
	for _, f := range commitFamilies {
		for v := range p.family(f.name, f.help+".") {
			for group, partitions := range v.readings() {
				for i := range partitions {
					if value, known := f.value(&partitions[i]); known && v.detailed[partitions[i].Topic] {
						p.sample(value, "consumergroup", group, "partition", decimal(partitions[i].Partition), "topic", partitions[i].Topic)
					}
				}
			}
		}
		for v := range p.family(f.name+"_sum", f.help+", summed over the topic's partitions.") {
			for group, partitions := range v.readings() {
				if sum, known := sumOf(partitions, f.value); known {
					p.sample(sum, "consumergroup", group, "topic", partitions[0].Topic)
				}
			}
		}
	}
}

// logs yields the partitions of the detailed topics.
func (v *view) logs() iter.Seq2[*insight.Topic, *cluster.Partition] {
	return func(yield func(*insight.Topic, *cluster.Partition) bool) {
		for i := range v.Topics {
			t := &v.Topics[i]
			for j := 0; j < len(t.Partitions) && v.detailed[t.Name]; j++ {
				if !yield(t, &t.Partitions[j]) {
					return
				}
			}
		}
	}
}

// readings yields each group's name with its partitions, a topic at a time.
func (v *view) readings() iter.Seq2[string, []insight.Partition] {
	return func(yield func(string, []insight.Partition) bool) {
		for i := range v.Groups {
			for rest := v.Groups[i].Partitions; len(rest) > 0; {
				n := 1
				for n < len(rest) && rest[n].Topic == rest[0].Topic {
					n++
				}
				if !yield(v.Groups[i].Name, rest[:n]) {
					return
				}
				rest = rest[n:]
			}
		}
	}
}

// sumOf adds up the values that are known, and is known if any is.
func sumOf(partitions []insight.Partition, value func(*insight.Partition) (int64, bool)) (sum int64, known bool) {
	for i := range partitions {
		if n, ok := value(&partitions[i]); ok {
			sum, known = sum+n, true
		}
	}
	return sum, known
}

func decimal(n int32) string { return strconv.Itoa(int(n)) }
