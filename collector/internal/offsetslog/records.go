package offsetslog

import (
	"encoding/binary"
	"errors"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

// recordKind is a record's type. All types that are not used are irrelevant.
type recordKind uint8

const (
	irrelevant recordKind = iota
	offsetCommit
	classicGroup
	consumerGroup  // KIP-848
	consumerMember // KIP-848
)

// kinds is indexed by the type that starts a key, for all types in Kafka 4.4.
var kinds = [24]recordKind{0: offsetCommit, 1: offsetCommit, 2: classicGroup, 3: consumerGroup, 5: consumerMember}

// The newest value versions that are understood.
const (
	maxOffsetVersion   = 4
	maxClassicVersion  = 4
	maxConsumerVersion = 0
)

var errVersion = errors.New("a record's value has an unknown version")

// kindOf returns false for a type that Kafka 4.4 does not define.
func kindOf(key []byte) (recordKind, bool) {
	if len(key) < 2 || int(binary.BigEndian.Uint16(key)) >= len(kinds) {
		return irrelevant, false
	}
	return kinds[binary.BigEndian.Uint16(key)], true
}

func hasVersion(value []byte, newest uint16) bool {
	return len(value) >= 2 && binary.BigEndian.Uint16(value) <= newest
}

// An event is a commit or a new generation.
type event struct {
	kind   recordKind
	epoch  int32 // of a generation
	group  string
	millis int64 // by the broker's clock

	partition cluster.TopicPartition // of a commit
	offset    int64
}

// commit decodes an offset record in place, so its metadata is never copied.
func (d *decoder) commit(rec record) (event, error) {
	if !hasVersion(rec.value, maxOffsetVersion) {
		return event{}, errVersion
	}
	var key kmsg.OffsetCommitKey
	var value kmsg.OffsetCommitValue
	if err := errors.Join(key.UnsafeReadFrom(rec.key), value.UnsafeReadFrom(rec.value)); err != nil {
		return event{}, err
	}
	if key.Group != d.group {
		d.group = strings.Clone(key.Group)
	}
	if key.Topic != d.topic {
		d.topic = strings.Clone(key.Topic)
	}
	return event{
		kind:      offsetCommit,
		group:     d.group,
		millis:    value.CommitTimestamp,
		partition: cluster.TopicPartition{Topic: d.topic, Partition: key.Partition},
		offset:    value.Offset,
	}, nil
}

// decodeMetadata decodes a group's or a member's record.
func decodeMetadata(kind recordKind, rec record) (metadataKey, *metadataRecord, error) {
	r := kbin.Reader{Src: rec.key}
	r.Int16() // type
	key := metadataKey{kind: kind, group: r.String()}
	if kind == consumerMember {
		key.member = r.String()
	}
	f := &metadataRecord{offset: rec.offset, deleted: rec.value == nil}
	switch {
	case !r.Ok() || f.deleted:
		return key, f, r.Complete()
	case kind == classicGroup:
		return key, f, f.readClassicGroup(rec.value)
	case !hasVersion(rec.value, maxConsumerVersion):
		return key, f, errVersion
	case kind == consumerGroup:
		r = kbin.Reader{Src: rec.value[2:]}
		f.epoch = r.Int32()
		return key, f, r.Complete()
	default:
		t, err := readConsumerMember(rec.value[2:])
		f.members = map[string]timeouts{key.member: t}
		return key, f, err
	}
}

func (f *metadataRecord) readClassicGroup(value []byte) error {
	if !hasVersion(value, maxClassicVersion) {
		return errVersion
	}
	var group kmsg.GroupMetadataValue
	if err := group.UnsafeReadFrom(value); err != nil {
		return err
	}
	f.epoch = group.Generation
	f.members = make(map[string]timeouts, len(group.Members))
	for i := range group.Members {
		m := &group.Members[i]
		f.members[strings.Clone(m.MemberID)] = timeouts{
			session:   duration(m.SessionTimeoutMillis),
			rebalance: duration(m.RebalanceTimeoutMillis),
		}
	}
	return nil
}

// readConsumerMember reads a ConsumerGroupMemberMetadataValue, which kmsg lacks.
func readConsumerMember(value []byte) (timeouts, error) {
	// classicMemberTag holds the metadata of a member on the classic protocol.
	const classicMemberTag = 0

	r := kbin.Reader{Src: value}
	skipStrings(&r, 4)                        // instance id, rack, client id, host
	skipStrings(&r, int(r.CompactArrayLen())) // topics
	skipStrings(&r, 1)                        // regex
	t := timeouts{rebalance: duration(r.Int32())}
	skipStrings(&r, 1) // assignor
	for tags := r.Uvarint(); tags > 0 && r.Ok(); tags-- {
		tag := r.Uvarint()
		field := kbin.Reader{Src: r.Span(int(r.Uvarint()))}
		// A nullable struct begins with a varint that is 0 for null.
		if tag == classicMemberTag && field.Uvarint() == 1 {
			t.session = duration(field.Int32())
		}
	}
	return t, r.Complete()
}

func skipStrings(r *kbin.Reader, count int) {
	for ; count > 0 && r.Ok(); count-- {
		r.CompactNullableBytes()
	}
}

// duration reads -1, Kafka's "not given", as zero.
func duration(millis int32) time.Duration { return time.Duration(max(millis, 0)) * time.Millisecond }
