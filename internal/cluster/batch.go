package cluster

import "time"

// Codec is a batch's compression, numbered as in its header.
type Codec uint8

var codecNames = [...]string{"none", "gzip", "snappy", "lz4", "zstd"}

// Codecs is the number of codecs that Kafka defines.
const Codecs = len(codecNames)

// String spells the codec as compression.type does.
func (c Codec) String() string {
	if int(c) >= Codecs {
		return "unknown"
	}
	return codecNames[c]
}

// Batch is the header of one record batch. It holds nothing of the records.
type Batch struct {
	BaseOffset int64
	Offsets    int32 // the span of offsets; more than Records after compaction
	Records    int32
	Bytes      int32 // on the wire, header included
	Codec      Codec
	Control    bool // a transaction marker, not a producer's batch
	MaxTime    time.Time
}

// BatchRun is a stretch of consecutive batches from one partition. It starts at
// a batch boundary that was chosen without regard to that batch's size, so big
// batches are no likelier to be in it than small ones.
type BatchRun struct {
	TopicPartition
	Batches []Batch
}
