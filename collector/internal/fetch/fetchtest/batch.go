package fetchtest

import (
	"encoding/binary"
	"hash/crc32"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// Encode fills in a batch's length, format and checksum, and returns its bytes.
func Encode(b kmsg.RecordBatch) []byte {
	b.Magic, b.Length = 2, int32(49+len(b.Records))
	raw := b.AppendTo(nil)
	binary.BigEndian.PutUint32(raw[17:], crc32.Checksum(raw[21:], crc32.MakeTable(crc32.Castagnoli)))
	return raw
}

// Batch returns a batch that can be produced. Its header says that it has count
// records, whatever body holds.
func Batch(count int, body []byte, at time.Time) []byte {
	return Encode(kmsg.RecordBatch{
		PartitionLeaderEpoch: -1, ProducerID: -1, ProducerEpoch: -1, FirstSequence: -1,
		NumRecords: int32(count), LastOffsetDelta: int32(count - 1),
		FirstTimestamp: at.UnixMilli(), MaxTimestamp: at.UnixMilli(),
		Records: body,
	})
}

// Body encodes records as the body of a batch.
func Body(records ...kmsg.Record) []byte {
	var body []byte
	for i, r := range records {
		r.OffsetDelta, r.Length = int32(i), 0
		r.Length = int32(len(r.AppendTo(nil)) - 1)
		body = r.AppendTo(body)
	}
	return body
}
