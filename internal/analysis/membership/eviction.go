package membership

import (
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// FinalTimer returns the member's timer as it stood at its eviction. It reports false if
// the member was not evicted by that timer.
func (e *Exit) FinalTimer(kind insight.TimerKind) (insight.Timer, bool) {
	if e.Cause != kind.Eviction() {
		return insight.Timer{}, false
	}
	t := *kind.OfMember(&e.Last.Member)
	t.Member = e.Member
	reached := t.Worst.Known() && t.Worst.Bound != cluster.AtMost && t.Worst.Value >= t.Limit.Value
	switch {
	case kind == insight.PollTimer && e.Hung > 0 && e.Hung >= t.Limit.Value:
		t.Worst = cluster.Measure(e.Hung, "the evicted member's own metrics: it has not polled since")
	case reached:
	case t.Limit.Known() && t.Limit.Bound == cluster.Exact:
		t.Worst = cluster.Infer(t.Limit.Value, cluster.AtLeast, "it was evicted, so it reached its limit")
	default:
		t.Worst = cluster.Missing[time.Duration]("it was evicted, but its limit is not known")
	}
	return t, true
}
