package batching

import (
	"math"
	"slices"
	"time"
)

const (
	// maxDrift is the share by which a topic's rate or batch size may change before it
	// is diagnosed again immediately.
	maxDrift = 0.1
	// refreshesPerCycle is how many other topics with new samples are diagnosed again.
	refreshesPerCycle = 8
)

// cachedDiagnosis keeps a topic's findings, since computing them simulates the sample many times.
type cachedDiagnosis struct {
	findings  findings
	shape     trafficShape
	sampledAt time.Time
	due       bool // for a refresh
}

// trafficShape holds the cheap figures that show whether a topic's traffic has changed.
type trafficShape struct {
	recordsPerSecond, bytesPerBatch float64
	enoughSampled                   bool
}

func (d *cachedDiagnosis) validFor(now trafficShape) bool {
	near := func(is, was float64) bool { return math.Abs(is-was) <= maxDrift*was }
	return !d.due && now.enoughSampled == d.shape.enoughSampled &&
		near(now.recordsPerSecond, d.shape.recordsPerSecond) && near(now.bytesPerBatch, d.shape.bytesPerBatch)
}

// markForRefresh marks as due the oldest diagnoses whose topics have a newer sample.
// It overwrites the busy slice.
func markForRefresh(busy []*topicSample) {
	outdated := slices.DeleteFunc(busy, func(t *topicSample) bool {
		return t.diagnosis.due || t.diagnosis.sampledAt.Equal(t.At) // it stays due while its rate is unknown
	})
	slices.SortStableFunc(outdated, func(a, b *topicSample) int { return a.diagnosis.sampledAt.Compare(b.diagnosis.sampledAt) })
	for _, t := range outdated[:min(len(outdated), refreshesPerCycle)] {
		t.diagnosis.due = true
	}
}
