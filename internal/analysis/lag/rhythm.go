package lag

import (
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/fold"
)

const (
	leastPatience = 30 * time.Second
	// The first advance ends a wait whose start was not seen, and one more could
	// be luck.
	advancesToLearn = 3
	// On a quiet topic a rare committer can be lucky a few times more.
	advancesToBeSure = 12
)

// rhythm learns how a group commits, so that each group is its own threshold.
type rhythm struct {
	Advances int
	Nimble   bool       // it has committed in two cycles running
	Wait     fold.Habit // how long a commit stands still with records to read
	// Sawtooth is the part of Wait that is only the time between commits of a
	// consumer that keeps up.
	Sawtooth fold.Habit
}

func (r *rhythm) learned() bool { return r.Advances >= advancesToLearn }

func (r *rhythm) sure() bool { return r.learned() && (r.Nimble || r.Advances == advancesToBeSure) }

func (r *rhythm) patience(tick fold.Tick) time.Duration {
	return max(leastPatience, 3*tick.Interval, 3*r.Wait.Usual(tick.Now))
}

// learn takes in a cycle in which commits advanced.
func (r *rhythm) learn(s *sweep) {
	r.Wait.Learn(s.longestWait, s.tick.Now)
	r.Sawtooth.Learn(s.longestCatchUp, s.tick.Now)
	if s.ordinary {
		r.Advances = min(r.Advances+1, advancesToBeSure)
	}
	if s.nimble { // it commits every cycle when it can, so its waits are not for a timer
		r.Sawtooth, r.Nimble = fold.Habit{}, true
	}
}
