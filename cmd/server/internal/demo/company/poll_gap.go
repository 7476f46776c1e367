package company

import "time"

// LongestPoll is the least that a member reports as its longest poll gap, that long before
// the demo's start. It is zero but for one member whose handler has been getting slower:
// a little over the last week, and more in the last hour.
func (g *Group) LongestPoll(member int, ago time.Duration) time.Duration {
	if !g.slowing || !g.IsFaultyMember(member) {
		return 0
	}
	rise := func(by, over time.Duration) time.Duration {
		return time.Duration(float64(by) * max(1-float64(ago)/float64(over), 0))
	}
	return rise(2*time.Second, 7*day) + rise(3*time.Second, time.Hour)
}
