package workload

import (
	"math"
	"time"
)

const sampleSpan = 30 * time.Second

// window summarises the last 30 to 60 seconds of a value in two samples, as
// Kafka's Java client does. Its average and maximum are NaN when it is empty.
type window struct{ older, newer sample }

type sample struct {
	began           time.Time
	count, sum, max float64
}

func (w *window) record(now time.Time, v float64) {
	if now.Sub(w.newer.began) >= sampleSpan {
		w.older, w.newer = w.newer, sample{began: now}
	}
	w.newer.count++
	w.newer.sum += v
	w.newer.max = max(w.newer.max, v)
}

// total merges the samples that have not aged out.
func (w *window) total(now time.Time) sample {
	total := sample{began: now, max: math.NaN()}
	for _, s := range []sample{w.newer, w.older} {
		if now.Sub(s.began) >= 2*sampleSpan {
			break
		}
		if total.count == 0 || s.max > total.max {
			total.max = s.max
		}
		total.began = s.began
		total.count += s.count
		total.sum += s.sum
	}
	return total
}

func (s sample) avg() float64 { return s.sum / s.count }

// perSecond is the rate of events, over at least one sample's span.
func (s sample) perSecond(now time.Time) float64 {
	return s.count / max(now.Sub(s.began), sampleSpan).Seconds()
}
