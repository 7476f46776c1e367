package offsetslog

import (
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/rackpulse/rackpulse/collector/internal/codec"
	"github.com/rackpulse/rackpulse/collector/internal/fetch"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

// recordKind is a record's type. All types that are not used are irrelevant.
type recordKind uint8

const (
	irrelevant recordKind = iota
	offsetCommit
	offsetDeletion // only an event has this kind
	classicGroup
	groupEpoch     // of a KIP-848 or streams group
	consumerMember // KIP-848
	streamsMember
)

// kinds is indexed by the type that starts a key, for all types in Kafka 4.4.
var kinds = [24]recordKind{0: offsetCommit, 1: offsetCommit, 2: classicGroup, 3: groupEpoch, 5: consumerMember, 17: groupEpoch, 19: streamsMember}

// ofMember reports whether records of this kind describe one member.
func (k recordKind) ofMember() bool { return k == consumerMember || k == streamsMember }

// The newest value versions that are understood.
const (
	maxOffsetVersion   = 4
	maxClassicVersion  = 4
	maxConsumerVersion = 0
)

var errVersion = errors.New("a record's value has an unknown version")

// classify returns a record's kind, and counts the types that Kafka 4.4 does not define.
func (p *pass) classify(rec record) recordKind {
	if len(rec.key) < 2 || int(binary.BigEndian.Uint16(rec.key)) >= len(kinds) {
		p.unknown++
		return irrelevant
	}
	return kinds[binary.BigEndian.Uint16(rec.key)]
}

func hasVersion(value []byte, newest uint16) bool {
	return len(value) >= 2 && binary.BigEndian.Uint16(value) <= newest
}

// An event is a commit, its deletion or a new generation.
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

// deletion decodes an offset's tombstone.
func deletion(rec record, written time.Time) (event, error) {
	var key kmsg.OffsetCommitKey
	err := key.ReadFrom(rec.key)
	return event{kind: offsetDeletion, group: key.Group, millis: written.UnixMilli()}, err
}

// decodeMetadata decodes a group's or a member's record.
func decodeMetadata(kind recordKind, rec record) (metadataKey, *metadataRecord, error) {
	r := kbin.Reader{Src: rec.key}
	r.Int16() // type
	key := metadataKey{kind: kind, group: r.String()}
	if kind.ofMember() {
		key.member = r.String()
	}
	meta := &metadataRecord{offset: rec.offset, deleted: rec.value == nil}
	switch {
	case !r.Ok() || meta.deleted:
		return key, meta, r.Complete()
	case kind == classicGroup:
		return key, meta, meta.readClassicGroup(rec.value)
	case !hasVersion(rec.value, maxConsumerVersion):
		return key, meta, errVersion
	case kind == groupEpoch:
		r = kbin.Reader{Src: rec.value[2:]}
		meta.epoch = r.Int32()
		return key, meta, r.Complete()
	case kind == streamsMember:
		r = kbin.Reader{Src: rec.value[2:]}
		skipStrings(&r, 4) // instance id, rack, client id, host
		meta.members = map[string]timeouts{key.member: {rebalance: duration(r.Int32())}}
		return key, meta, r.Complete()
	default:
		t, err := readConsumerMember(rec.value[2:])
		meta.members = map[string]timeouts{key.member: t}
		return key, meta, err
	}
}

func (meta *metadataRecord) readClassicGroup(value []byte) error {
	if !hasVersion(value, maxClassicVersion) {
		return errVersion
	}
	var group kmsg.GroupMetadataValue
	if err := group.UnsafeReadFrom(value); err != nil {
		return err
	}
	meta.epoch = group.Generation
	meta.members = make(map[string]timeouts, len(group.Members))
	for i := range group.Members {
		m := &group.Members[i]
		meta.members[strings.Clone(m.MemberID)] = timeouts{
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

// maxBatchBytes caps a batch once decompressed. Kafka's default cap is 1 MiB.
const maxBatchBytes = 16 << 20

// A record points into its batch, so only copies of its parts may be kept.
type record struct {
	offset     int64
	key, value []byte // value is nil in a tombstone
}

// decoder reuses its buffers between batches.
type decoder struct {
	bytesLeft int // how much more the current step of the pass may decompress

	codec.Decoder
	events []event
	// The names in the latest commit, reused to avoid allocating them for the next.
	group, topic string
}

// eachRecord visits the records of a whole batch.
func (d *decoder) eachRecord(b *fetch.Batch, visit func(record)) error {
	body, err := d.Decompress(b.Codec, b.Body, maxBatchBytes)
	if err != nil {
		return fmt.Errorf("the %s batch at offset %d: %w", b.Codec, b.BaseOffset, err)
	}
	d.bytesLeft -= len(body)
	all := kbin.Reader{Src: body}
	for range b.Records {
		r := kbin.Reader{Src: all.Span(int(all.Varint()))}
		r.Int8()    // attributes
		r.Varlong() // timestamp delta
		rec := record{offset: b.BaseOffset + int64(r.Varint()), key: r.VarintBytes(), value: r.VarintBytes()}
		if !all.Ok() || !r.Ok() {
			return fetch.ErrDamaged
		}
		visit(rec)
	}
	return nil
}
