package offsetslog

import (
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/rackpulse/rackpulse/collector/internal/fetch/fetchtest"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

// fixture is a reader of an offsets topic with one partition.
type fixture struct {
	*fetchtest.Cluster
	t      *testing.T
	reader *Reader
	status cluster.SourceStatus
}

func start(t *testing.T) *fixture {
	t.Helper()
	c := fetchtest.Start(t, kfake.NumBrokers(1), kfake.SeedTopics(1, topicName))
	return &fixture{Cluster: c, t: t, reader: NewReader(c.Client)}
}

// write appends one batch.
func (f *fixture) write(records ...kmsg.Record) {
	f.Append(topicName, 0, fetchtest.Batch(len(records), fetchtest.Body(records...), time.Now()))
}

// cycle reads for a snapshot of groups, and returns the first.
func (f *fixture) cycle(groups ...cluster.Group) *cluster.Group {
	f.status = f.reader.Read(f.t.Context(), f.Snapshot(groups...))
	if len(groups) == 0 {
		return nil
	}
	return &groups[0]
}

func (f *fixture) wantState(want cluster.SourceState) {
	f.t.Helper()
	if f.status.State != want {
		f.t.Errorf("status is %+v, want %s", f.status, want)
	}
}

func groupOf(kind cluster.GroupType, name string, members ...string) cluster.Group {
	g := cluster.Group{Name: name, Type: kind, MembersKnown: true}
	for _, id := range members {
		g.Members = append(g.Members, cluster.Member{ID: id})
	}
	return g
}

func classic(members ...string) cluster.Group { return groupOf(cluster.ClassicGroup, "g", members...) }

func offsetsOf(log *cluster.GroupLog) (offsets []int64) {
	for _, c := range log.Commits {
		offsets = append(offsets, c.Offset)
	}
	return offsets
}

func commitRecord(version int16, group string, partition int32, offset int64, at time.Time) kmsg.Record {
	key := kmsg.OffsetCommitKey{Version: 1, Group: group, Topic: "orders", Partition: partition}
	value := kmsg.OffsetCommitValue{Version: version, Offset: offset, CommitTimestamp: at.UnixMilli(), TopicID: [16]byte{1}}
	return kmsg.Record{Key: key.AppendTo(nil), Value: value.AppendTo(nil)}
}

func commitNow(offset int64) kmsg.Record { return commitRecord(4, "g", 0, offset, time.Now()) }

// classicRecord gives its members a session of as many seconds as the generation.
func classicRecord(version int16, generation int32, members ...string) kmsg.Record {
	value := kmsg.GroupMetadataValue{Version: version, ProtocolType: "consumer", Generation: generation}
	for _, id := range members {
		value.Members = append(value.Members, kmsg.GroupMetadataValueMember{
			MemberID: id, SessionTimeoutMillis: generation * 1000, RebalanceTimeoutMillis: 300_000,
		})
	}
	return kmsg.Record{Key: keyOf(2, "g"), Value: value.AppendTo(nil)}
}

func epochRecord(epoch int32) kmsg.Record {
	return kmsg.Record{Key: keyOf(3, "g"), Value: append(kbin.AppendInt32([]byte{0, 0}, epoch), 0)}
}

func memberRecord(id string, rebalanceMillis int32) kmsg.Record {
	value := kbin.AppendInt32([]byte{0, 0, 0, 0, 1, 1, 2, 2, 't', 0}, rebalanceMillis)
	return kmsg.Record{Key: keyOf(5, "g", id), Value: append(value, 0, 0)}
}

func keyOf(recordType int16, names ...string) []byte {
	key := kbin.AppendInt16(nil, recordType)
	for _, name := range names {
		key = kbin.AppendString(key, name)
	}
	return key
}
