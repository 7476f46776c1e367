package clientmetrics

import (
	"slices"
	"time"
)

const (
	quietPeriods = 3
	minPatience  = 10 * time.Second
	// firstPatience outlasts the minute that OpenTelemetry and Prometheus default to.
	firstPatience = 90 * time.Second
	// minPeriod keeps a burst of queued reports from passing for a fast source.
	minPeriod = 400 * time.Millisecond
)

// Cadence learns how often a source reports. Its zero value is ready to use.
type Cadence struct {
	last time.Time
	gaps [3]time.Duration // the newest first
	seen int
}

// Note takes the time of a report. Repeats and older ones do no harm.
func (c *Cadence) Note(at time.Time) {
	gap := at.Sub(c.last)
	if gap < minPeriod {
		return
	}
	if !c.last.IsZero() {
		c.gaps = [...]time.Duration{gap, c.gaps[0], c.gaps[1]}
		c.seen = min(c.seen+1, len(c.gaps))
	}
	c.last = at
}

// Period is the median of the latest gaps, so one outage does not change it. It
// is zero until the second report.
func (c *Cadence) Period() time.Duration {
	gaps := c.gaps
	slices.Sort(gaps[:c.seen])
	return gaps[max(c.seen-1, 0)/2]
}

// Patience is how old the source's latest report may be before it counts as quiet.
func (c *Cadence) Patience() time.Duration {
	if c.seen == 0 {
		return firstPatience
	}
	return max(quietPeriods*min(c.Period(), time.Hour), minPatience)
}
