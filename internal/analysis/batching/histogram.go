package batching

import (
	"math"
	"math/bits"

	"github.com/rackpulse/rackpulse/internal/insight"
)

// The upper limits of a histogram's first bucket.
const (
	recordsUnit = 1
	bytesUnit   = 128
)

// A histogram holds weights in buckets whose limits double; the last is unbounded.
// It is kept small because every partition has two.
type histogram [16]float32

func (h *histogram) count(size, unit int32, weight float64) {
	h[min(bits.Len32(uint32(max(size-1, 0)/unit)), len(h)-1)] += float32(weight)
}

func (h *histogram) add(other *histogram, weight float64) {
	for i, n := range other {
		h[i] += n * float32(weight)
	}
}

func (h *histogram) distribution(unit int64) (buckets insight.Distribution) {
	// A size that is no longer seen decays, but never reaches zero.
	const minShare = 1e-4
	var total float64
	for _, n := range h {
		total += float64(n)
	}
	first, last := len(h), -1
	for i, n := range h {
		if float64(n) > minShare*total {
			first, last = min(first, i), i
		}
	}
	for i := first; i <= last; i++ {
		b := insight.Bucket{From: unit<<i/2 + 1, To: unit << i, Share: float64(h[i]) / total}
		switch i {
		case 0:
			b.From = 1
		case len(h) - 1:
			b.To = math.MaxInt32
		}
		buckets = append(buckets, b)
	}
	return buckets
}
