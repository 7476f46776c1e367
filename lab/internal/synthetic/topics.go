package synthetic

import (
	"encoding/binary"
	"hash/crc32"
	"net"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

func (s *Server) metadata(request *kmsg.MetadataRequest) kmsg.Response {
	response := kmsg.NewPtrMetadataResponse()
	response.ClusterID = new("synthetic")
	for id, listener := range s.listeners {
		addr := listener.Addr().(*net.TCPAddr)
		response.Brokers = append(response.Brokers, kmsg.MetadataResponseBroker{
			NodeID: int32(id), Host: addr.IP.String(), Port: int32(addr.Port), Rack: new(Zone(id)),
		})
	}
	if request.Topics != nil { // a client that wants only the brokers
		return response
	}
	add := func(topic int, name string, partitions int32) {
		t := kmsg.MetadataResponseTopic{Topic: &name, TopicID: topicID(topic), IsInternal: topic == offsetsTopic}
		for p := range partitions {
			replicas := s.replicasOf(topic, p)
			t.Partitions = append(t.Partitions, kmsg.MetadataResponseTopicPartition{
				Partition: p, Leader: s.leaderOf(topic, p), Replicas: replicas, ISR: replicas,
			})
		}
		response.Topics = append(response.Topics, t)
	}
	add(offsetsTopic, offsetsTopicName, offsetsPartitions)
	for topic := range s.topics() {
		add(topic, TopicName(topic), s.partitions())
	}
	return response
}

func topicNamed(name string) int {
	if topic, ok := Number(name); ok {
		return topic
	}
	return offsetsTopic
}

func (s *Server) end(topic int, partition int32, now time.Time) int64 {
	if topic == offsetsTopic {
		return s.offsets.end(partition, now)
	}
	return s.End(topic, partition, now)
}

func (s *Server) listOffsets(request *kmsg.ListOffsetsRequest, now time.Time) kmsg.Response {
	const latest = -1
	response := kmsg.NewPtrListOffsetsResponse()
	for _, asked := range request.Topics {
		t, topic := kmsg.ListOffsetsResponseTopic{Topic: asked.Topic}, topicNamed(asked.Topic)
		for _, p := range asked.Partitions {
			found := kmsg.ListOffsetsResponseTopicPartition{Partition: p.Partition, Timestamp: -1}
			if p.Timestamp == latest {
				found.Offset = s.end(topic, p.Partition, now)
			}
			t.Partitions = append(t.Partitions, found)
		}
		response.Topics = append(response.Topics, t)
	}
	return response
}

func (s *Server) logDirs(request *kmsg.DescribeLogDirsRequest, now time.Time) kmsg.Response {
	dir := kmsg.DescribeLogDirsResponseDir{Dir: "/var/lib/kafka"}
	for _, asked := range request.Topics {
		t, topic := kmsg.DescribeLogDirsResponseDirTopic{Topic: asked.Topic}, topicNamed(asked.Topic)
		for _, p := range asked.Partitions {
			t.Partitions = append(t.Partitions, kmsg.DescribeLogDirsResponseDirTopicPartition{
				Partition: p, Size: s.end(topic, p, now) * recordBytes,
			})
		}
		dir.Topics = append(dir.Topics, t)
	}
	return &kmsg.DescribeLogDirsResponse{Dirs: []kmsg.DescribeLogDirsResponseDir{dir}}
}

var settings = map[string]string{
	"replica.selector.class":            "org.apache.kafka.common.replica.RackAwareReplicaSelector",
	"group.consumer.session.timeout.ms": "45000",

	"cleanup.policy":      "delete",
	"retention.ms":        "604800000",
	"retention.bytes":     "-1",
	"min.insync.replicas": "2",
	"max.message.bytes":   "1048588",
	"compression.type":    "producer",
}

func configs(request *kmsg.DescribeConfigsRequest) kmsg.Response {
	response := kmsg.NewPtrDescribeConfigsResponse()
	for _, asked := range request.Resources {
		resource := kmsg.DescribeConfigsResponseResource{ResourceType: asked.ResourceType, ResourceName: asked.ResourceName}
		for _, name := range asked.ConfigNames {
			if value, ok := settings[name]; ok {
				resource.Configs = append(resource.Configs, kmsg.DescribeConfigsResponseResourceConfig{Name: name, Value: &value})
			}
		}
		response.Resources = append(response.Resources, resource)
	}
	return response
}

// fetch truncates each log at the byte limit but always returns the first batch
// whole, as Kafka does.
func (s *Server) fetch(request *kmsg.FetchRequest, now time.Time) kmsg.Response {
	response := kmsg.NewPtrFetchResponse()
	left := int(request.MaxBytes)
	for _, asked := range request.Topics {
		t, topic := kmsg.FetchResponseTopic{TopicID: asked.TopicID}, topicWithID(asked.TopicID)
		for _, p := range asked.Partitions {
			found := kmsg.NewFetchResponseTopicPartition()
			found.Partition, found.HighWatermark = p.Partition, s.end(topic, p.Partition, now)
			found.LastStableOffset, found.LogStartOffset = found.HighWatermark, 0

			log, limit := []byte{}, min(int(p.PartitionMaxBytes), left)
			for offset := p.FetchOffset; offset < found.HighWatermark && len(log) < limit; {
				batch := s.batch(topic, p.Partition, offset)
				log = appendBatch(log, batch)
				if offset == p.FetchOffset && left == int(request.MaxBytes) {
					limit = max(limit, len(log))
				}
				offset = batch.FirstOffset + int64(batch.NumRecords)
			}
			found.RecordBatches = log[:max(min(len(log), limit), 0)]
			left -= len(found.RecordBatches)
			t.Partitions = append(t.Partitions, found)
		}
		response.Topics = append(response.Topics, t)
	}
	return response
}

const batchHeaderBytes = 61

// batch returns the batch that holds an offset. Outside the offsets topic its
// records are blank, since Rackpulse reads only headers.
func (s *Server) batch(topic int, partition int32, offset int64) kmsg.RecordBatch {
	if topic == offsetsTopic {
		return s.offsets.batch(partition, offset)
	}
	b := s.BatchAt(topic, offset)
	return newBatch(b.BaseOffset, b.Records, b.Written, make([]byte, b.Bytes-batchHeaderBytes))
}

func newBatch(base int64, count int32, written time.Time, records []byte) kmsg.RecordBatch {
	const uncounted = 12 // the offset and the length itself
	return kmsg.RecordBatch{
		FirstOffset: base, Length: int32(batchHeaderBytes - uncounted + len(records)), Magic: 2,
		LastOffsetDelta: count - 1, FirstTimestamp: written.UnixMilli(), MaxTimestamp: written.UnixMilli(),
		ProducerID: -1, ProducerEpoch: -1, FirstSequence: -1, NumRecords: count, Records: records,
	}
}

func appendBatch(log []byte, b kmsg.RecordBatch) []byte {
	const checksumAt, checkedFrom = 17, 21
	start := len(log)
	log = b.AppendTo(log)
	binary.BigEndian.PutUint32(log[start+checksumAt:], crc32.Checksum(log[start+checkedFrom:], crc32.MakeTable(crc32.Castagnoli)))
	return log
}
