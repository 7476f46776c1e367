package batching

import "github.com/rackpulse/rackpulse/internal/cluster"

// tally sums sampled batches. Its counts are weights, so they need not be whole.
type tally struct {
	// Offsets and WireBytes cover all that a consumer fetches, markers included.
	Offsets, WireBytes float64
	// The rest covers producers' batches.
	Batches, Singles, Records, Bytes float64
	ByCodec                          [cluster.Codecs]float64
}

func tallyOf(batches []cluster.Batch) tally {
	// Compaction leaves holes between batches too, which cost a consumer nothing.
	first, last := batches[0], batches[len(batches)-1]
	t := tally{Offsets: float64(last.BaseOffset + int64(last.Offsets) - first.BaseOffset)}
	for _, b := range batches {
		t.WireBytes += float64(b.Bytes)
		// What compaction has thinned no longer shows what the producer sent.
		if b.Control || b.Records != b.Offsets || int(b.Codec) >= cluster.Codecs {
			continue
		}
		t.Batches++
		t.Records += float64(b.Records)
		t.Bytes += float64(b.Bytes)
		t.ByCodec[b.Codec]++
		if b.Records == 1 {
			t.Singles++
		}
	}
	return t
}

func (t *tally) add(other tally, weight float64) {
	t.Offsets += other.Offsets * weight
	t.WireBytes += other.WireBytes * weight
	t.Batches += other.Batches * weight
	t.Singles += other.Singles * weight
	t.Records += other.Records * weight
	t.Bytes += other.Bytes * weight
	for i, n := range other.ByCodec {
		t.ByCodec[i] += n * weight
	}
}

func (t *tally) commonestCodec() cluster.Codec {
	var commonest cluster.Codec
	for codec := range cluster.Codec(cluster.Codecs) {
		if t.ByCodec[codec] > t.ByCodec[commonest] {
			commonest = codec
		}
	}
	return commonest
}
