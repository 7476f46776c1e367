package batching

import (
	"math"
	"slices"
	"time"
)

const (
	// staleChange is how far a topic's rate or batch size may move before it is
	// diagnosed anew at once.
	staleChange = 0.1
	// refreshes is how many other topics a cycle diagnoses anew, for their new samples.
	refreshes = 8
)

// A diagnosis replays a sample many times, so it is kept while it holds.
type diagnosis struct {
	found     findings
	of        outline
	sampledAt time.Time
	due       bool
}

// An outline is the little of a topic that shows a change without a replay.
type outline struct {
	recordsPerSecond, bytesPerBatch float64
	telling                         bool // enough is sampled to show a cause
}

func (d *diagnosis) holds(now outline) bool {
	near := func(is, was float64) bool { return math.Abs(is-was) <= staleChange*was }
	return !d.due && now.telling == d.of.telling &&
		near(now.recordsPerSecond, d.of.recordsPerSecond) && near(now.bytesPerBatch, d.of.bytesPerBatch)
}

// takeTurns makes due the oldest of the diagnoses that a newer sample has passed.
// It uses busy up.
func takeTurns(busy []*topicSample) {
	passed := slices.DeleteFunc(busy, func(t *topicSample) bool {
		return t.diagnosis.due || t.diagnosis.sampledAt.Equal(t.At) // one that stays due has no known rate
	})
	slices.SortStableFunc(passed, func(a, b *topicSample) int { return a.diagnosis.sampledAt.Compare(b.diagnosis.sampledAt) })
	for _, t := range passed[:min(len(passed), refreshes)] {
		t.diagnosis.due = true
	}
}
