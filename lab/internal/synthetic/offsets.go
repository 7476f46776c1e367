package synthetic

import (
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	offsetsTopicName  = "__consumer_offsets"
	offsetsTopic      = 1 << 30 // its topic number, higher than any other topic's
	offsetsPartitions = 50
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
	for group := range c.AllGroups() {
		p := offsetsPartition(GroupName(group))
		l.all[p] = append(l.all[p], group)
		if c.Busy(group) && !c.abandoned(group) {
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
	return int64(len(l.all[partition])) + steps*int64(len(l.busy[partition])*l.commitsPerGroup())
}

func (l *offsetsLog) batch(partition int32, offset int64) kmsg.RecordBatch {
	all, busy := l.all[partition], l.busy[partition]
	if offset < int64(len(all)) {
		return newBatch(offset, 1, l.timeOf(l.firstStep), l.groupMetadata(all[offset]))
	}
	commits := int64(l.commitsPerGroup())
	nth := (offset - int64(len(all))) / commits
	at := l.timeOf(l.firstStep + nth/int64(len(busy)))
	return newBatch(int64(len(all))+nth*commits, int32(commits), at, l.commits(busy[nth%int64(len(busy))], at))
}

func (l *offsetsLog) groupMetadata(group int) []byte {
	key := kmsg.GroupMetadataKey{Version: 2, Group: GroupName(group)}
	value := kmsg.GroupMetadataValue{Version: 3, ProtocolType: protocol, Generation: 1, CurrentStateTimestamp: l.Origin.UnixMilli()}
	for nth, m := range l.membersOf(group) {
		subscription, assignment := l.membership(group, nth)
		value.Protocol, value.Leader = new(assignor), &m.id
		value.Members = append(value.Members, kmsg.GroupMetadataValueMember{
			MemberID: m.id, ClientID: m.clientID, ClientHost: m.host, Subscription: subscription, Assignment: assignment,
			RebalanceTimeoutMillis: 300_000, SessionTimeoutMillis: 45_000,
		})
	}
	return appendRecord(nil, 0, key.AppendTo(nil), value.AppendTo(nil))
}

func (l *offsetsLog) commits(group int, at time.Time) (records []byte) {
	key := kmsg.OffsetCommitKey{Version: 1, Group: GroupName(group)}
	for i, topic := range l.topicsOf(group) {
		key.Topic = TopicName(topic)
		for key.Partition = range l.partitions() {
			value := kmsg.OffsetCommitValue{Version: 3, Offset: l.Commit(group, topic, key.Partition, at), CommitTimestamp: at.UnixMilli()}
			records = appendRecord(records, int32(i)*l.partitions()+key.Partition, key.AppendTo(nil), value.AppendTo(nil))
		}
	}
	return records
}

func appendRecord(records []byte, delta int32, key, value []byte) []byte {
	r := kmsg.Record{OffsetDelta: delta, Key: key, Value: value}
	r.Length = int32(len(r.AppendTo(nil)) - 1) // excluding the one byte of the length field, which is still zero
	return r.AppendTo(records)
}
