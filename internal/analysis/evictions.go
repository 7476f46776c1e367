package analysis

import (
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/membership"
	"github.com/rackpulse/rackpulse/internal/analysis/thresholds"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// countEvictions makes an evicted member the group's worst, for as long as a member's own
// peak would be kept, and for as long as the group has no members. The current readings
// stay those of the members that remain.
func countEvictions(g *insight.Group, exits []membership.Exit, now time.Time) {
	for i := range exits {
		e := &exits[i]
		leftItEmpty := len(g.Members) == 0 && e.At.Equal(exits[len(exits)-1].At)
		if now.Sub(e.At) > thresholds.PeakMemory && !leftItEmpty && e.Hung == 0 {
			continue
		}
		for _, kind := range insight.TimerKinds {
			final, evicted := e.FinalTimer(kind)
			t := kind.Of(g)
			if evicted && (!final.Worst.Known() || compareTimers(final, *t) >= 0) {
				t.Worst, t.Limit, t.Member = final.Worst, final.Limit, final.Member
			}
		}
	}
}
