package lag

import (
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/timeseries"
)

const (
	leastPatience = 30 * time.Second
	// The first advance ends a wait whose start was not seen, and one more could
	// be luck.
	advancesToLearn = 3
	// On a quiet topic a rare committer can be lucky a few times more.
	advancesToBeSure = 12
)

// commitStats learns how a group commits, so that each group is its own threshold.
type commitStats struct {
	Advances int
	Nimble   bool                   // it has committed in two cycles running
	Wait     timeseries.DecayingMax // how long a commit stands still with records to read
	// Sawtooth is the part of Wait that is only the time between commits of a
	// consumer that keeps up.
	Sawtooth timeseries.DecayingMax
}

func (r *commitStats) learned() bool { return r.Advances >= advancesToLearn }

func (r *commitStats) sure() bool { return r.learned() && (r.Nimble || r.Advances == advancesToBeSure) }

func (r *commitStats) patience(tick timeseries.Tick) time.Duration {
	return max(leastPatience, 3*tick.Interval, 3*r.Wait.Value(tick.Now))
}

// learn takes in a cycle in which commits advanced.
func (r *commitStats) learn(s *partitionScan) {
	r.Wait.Add(s.longestWait, s.tick.Now)
	r.Sawtooth.Add(s.longestCatchUp, s.tick.Now)
	if s.ordinary {
		r.Advances = min(r.Advances+1, advancesToBeSure)
	}
	if s.nimble { // it commits every cycle when it can, so its waits are not for a timer
		r.Sawtooth, r.Nimble = timeseries.DecayingMax{}, true
	}
}
