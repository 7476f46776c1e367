package past

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/cmd/server/internal/demo/company"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

// logAge is the age of the first record at the end of the history.
const logAge = 90 * day

// end is the end offset of each of the topic's partitions at that moment.
func (s *simulation) end(topic *company.Topic, at time.Time) int64 {
	if last := &s.lastEnd; last.topic != topic || !last.at.Equal(at) {
		*last = logEnd{topic, at, int64(topic.Written(s.until.Add(-logAge), at)) / int64(topic.Partitions)}
	}
	return s.lastEnd.offset
}

type logEnd struct {
	topic  *company.Topic
	at     time.Time
	offset int64
}

func bytesPerRecord(topic *company.Topic, at time.Time) float64 {
	records := topic.RecordsPerBatch(at)
	return topic.BatchBytes(records) / records
}

func (s *simulation) topics(at time.Time) []cluster.Topic {
	var topics []cluster.Topic
	for _, name := range slices.Sorted(maps.Keys(s.Topics)) {
		topic := cluster.Topic{Name: name, ID: s.Topics[name].ID, Internal: true}
		var log cluster.Partition // an internal topic's offsets are left unknown
		if t := cluster.Find(company.Topics, name, func(t *company.Topic) string { return t.Name }); t != nil {
			topic.Internal = false
			topic.Config = cluster.Some(cluster.TopicConfig{Retention: t.Retention, MinInSync: 2, MaxMessageBytes: 1048588})
			log = s.log(t, at)
		}
		for id, leader := range s.Topics[name].Leaders {
			log.ID, log.Leader = int32(id), cluster.Some(leader)
			log.Replicas = make([]int32, len(s.Brokers))
			for i := range log.Replicas {
				log.Replicas[i] = (leader + int32(i)) % int32(len(s.Brokers))
			}
			log.InSync = log.Replicas
			topic.Partitions = append(topic.Partitions, log)
		}
		topics = append(topics, topic)
	}
	return topics
}

func (s *simulation) log(topic *company.Topic, at time.Time) cluster.Partition {
	start, end := s.end(topic, at.Add(-topic.Retention)), s.end(topic, at)
	size := cluster.LogSize{Offsets: end - start, Bytes: int64(float64(end-start) * bytesPerRecord(topic, at))}
	return cluster.Partition{
		Start: cluster.Some(start), End: cluster.Some(end), LastStable: cluster.Some(end), Size: cluster.Some(size),
	}
}

// batchRun samples the newest batches of one partition.
func (s *simulation) batchRun(topic *company.Topic, at time.Time) cluster.BatchRun {
	run := cluster.BatchRun{
		TopicPartition: cluster.TopicPartition{Topic: topic.Name, Partition: s.random.Int32N(int32(topic.Partitions))},
		Batches:        make([]cluster.Batch, 32),
	}
	offset, written := s.end(topic, at), at
	perBatch, perSecond := topic.RecordsPerBatch(at), topic.RateAt(at)/float64(topic.Partitions)
	for i := range slices.Backward(run.Batches) {
		records := math.Round(s.jitter(perBatch, 0.2))
		offset -= int64(records)
		run.Batches[i] = cluster.Batch{
			BaseOffset: offset,
			Offsets:    int32(records),
			Records:    int32(records),
			Bytes:      int32(topic.BatchBytes(records)),
			Codec:      topic.Codec,
			MaxTime:    written,
		}
		written = written.Add(-seconds(records / perSecond))
	}
	return run
}

func (s *simulation) producerMetrics(topic *company.Topic, at time.Time) cluster.Client {
	records := topic.RecordsPerBatch(at)
	client := s.client(topic.Producer, cluster.Producer, at)
	client.BatchBytesAvg = cluster.Some(topic.BatchBytes(records))
	client.RecordsPerRequest = cluster.Some(records * float64(topic.Partitions/len(s.Brokers)))
	client.QueueTimeAvg = cluster.Some(topic.Linger)
	client.CompressionRatio = cluster.Some(topic.CompressionRatio())
	return client
}

func (s *simulation) client(id string, role cluster.Role, at time.Time) cluster.Client {
	return cluster.Client{Source: s.Targets[id], ID: id, Role: role, Hosts: []string{"127.0.0.1"}, At: at}
}

func seconds(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }
