package analysis

import (
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/thresholds"
	"github.com/rackpulse/rackpulse/internal/analysis/timeseries"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// visibility tracks the gaps in our reading of one group.
type visibility struct {
	// When its commits and members were last read, and when the members were first read
	// after the latest gap.
	CommitsRead, MembersRead, MembersResumed time.Time
	Failover                                 failover

	// These are not checkpointed, as a restart of Rackpulse is no outage of Kafka.
	bothRead, graceBegan time.Time
	neededAttention      bool // when both were last read
}

// readCommits returns the step from the previous reading of the commits to this one.
func (v *visibility) readCommits(tick timeseries.Tick) timeseries.Tick {
	tick.Previous, v.CommitsRead = v.CommitsRead, tick.Now
	return tick
}

// readMembers returns the step from the previous reading of the members to this one.
func (v *visibility) readMembers(tick timeseries.Tick) timeseries.Tick {
	tick.Previous, v.MembersRead = v.MembersRead, tick.Now
	if !tick.Continuous() {
		v.MembersResumed = tick.Now
	}
	return tick
}

// interrupt has the effects of a gap that ends now, though no reading need have been missed.
func (v *visibility) interrupt(now time.Time) {
	v.MembersResumed = now
	if !v.neededAttention {
		v.graceBegan = now
	}
}

// observe returns the group's visibility in this cycle. A group that was already in
// trouble before a gap gets no grace period after it.
func (v *visibility) observe(seen *cluster.Group, tick timeseries.Tick) insight.Visibility {
	if !seen.MembersKnown || !seen.CommitsKnown {
		return insight.Unobserved
	}
	tick.Previous, v.bothRead = v.bothRead, tick.Now
	if !tick.Previous.IsZero() && !tick.Continuous() && !v.neededAttention {
		v.graceBegan = tick.Now
	}
	if since := tick.Now.Sub(v.graceBegan); 0 <= since && since < thresholds.OutageGrace {
		return insight.Recovering
	}
	return insight.Observed
}
