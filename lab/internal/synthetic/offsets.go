package synthetic

import (
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	offsetsTopicName  = "__consumer_offsets"
	offsetsTopic      = 1 << 30 // its topic number, higher than any other topic's
	offsetsPartitions = 50
	commitsPerGroup   = 2 * PartitionsPerTopic
)

// offsetsLog is the offsets topic. A partition begins with a metadata record for
// each of its groups. Then each busy group writes one batch of commits per step.
type offsetsLog struct {
	Cluster
	firstStep int64
	all, busy [offsetsPartitions][]int // groups
}

func newOffsetsLog(c Cluster, began time.Time) offsetsLog {
	l := offsetsLog{Cluster: c, firstStep: c.stepAt(began)}
	for group := range c.Groups {
		p := offsetsPartition(GroupName(group))
		l.all[p] = append(l.all[p], group)
		if Busy(group) {
			l.busy[p] = append(l.busy[p], group)
		}
	}
	return l
}

// offsetsPartition places a group as Kafka does, if its name is ASCII.
func offsetsPartition(group string) int32 {
	var hash int32
	for _, letter := range group {
		hash = 31*hash + letter
	}
	return max(hash, -hash) % offsetsPartitions
}

func (l *offsetsLog) end(partition int32, now time.Time) int64 {
	steps := l.stepAt(now) - l.firstStep + 1
	return int64(len(l.all[partition])) + steps*int64(len(l.busy[partition]))*commitsPerGroup
}

func (l *offsetsLog) batch(partition int32, offset int64) kmsg.RecordBatch {
	all, busy := l.all[partition], l.busy[partition]
	if offset < int64(len(all)) {
		return newBatch(offset, 1, l.timeOf(l.firstStep), l.groupMetadata(all[offset]))
	}
	nth := (offset - int64(len(all))) / commitsPerGroup
	at := l.timeOf(l.firstStep + nth/int64(len(busy)))
	return newBatch(int64(len(all))+nth*commitsPerGroup, commitsPerGroup, at, l.commits(busy[nth%int64(len(busy))], at))
}

func (l *offsetsLog) groupMetadata(group int) []byte {
	m := memberOf(group)
	subscription, assignment := l.membership(group)
	key := kmsg.GroupMetadataKey{Version: 2, Group: GroupName(group)}
	value := kmsg.GroupMetadataValue{
		Version: 3, ProtocolType: protocol, Generation: 1, Protocol: new(assignor), Leader: &m.id,
		CurrentStateTimestamp: l.Origin.UnixMilli(),
		Members: []kmsg.GroupMetadataValueMember{{
			MemberID: m.id, ClientID: m.clientID, ClientHost: m.host, Subscription: subscription, Assignment: assignment,
			RebalanceTimeoutMillis: 300_000, SessionTimeoutMillis: 45_000,
		}},
	}
	return appendRecord(nil, 0, key.AppendTo(nil), value.AppendTo(nil))
}

func (l *offsetsLog) commits(group int, at time.Time) (records []byte) {
	key := kmsg.OffsetCommitKey{Version: 1, Group: GroupName(group)}
	for i, topic := range l.topicsOf(group) {
		key.Topic = TopicName(topic)
		for key.Partition = range int32(PartitionsPerTopic) {
			value := kmsg.OffsetCommitValue{Version: 3, Offset: l.Commit(group, topic, key.Partition, at), CommitTimestamp: at.UnixMilli()}
			records = appendRecord(records, int32(i)*PartitionsPerTopic+key.Partition, key.AppendTo(nil), value.AppendTo(nil))
		}
	}
	return records
}

func appendRecord(records []byte, delta int32, key, value []byte) []byte {
	r := kmsg.Record{OffsetDelta: delta, Key: key, Value: value}
	r.Length = int32(len(r.AppendTo(nil)) - 1) // excluding the one byte of the length field, which is still zero
	return r.AppendTo(records)
}
