package clientmetrics

import (
	"slices"
	"time"
)

const (
	stalePeriods  = 3
	minStaleAfter = 10 * time.Second
	// initialStaleAfter exceeds OpenTelemetry's and Prometheus's default minute.
	initialStaleAfter = 90 * time.Second
	// minPeriod stops a burst of queued reports from being measured as a short period.
	minPeriod = 400 * time.Millisecond
)

// Cadence estimates how often a source reports. Its zero value is ready to use.
type Cadence struct {
	last time.Time
	gaps [3]time.Duration // the newest first
	seen int
}

// Observe records the time of a report. Repeated and older times are ignored.
func (c *Cadence) Observe(at time.Time) {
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

// StaleAfter returns the age at which the source's latest report becomes stale.
func (c *Cadence) StaleAfter() time.Duration {
	if c.seen == 0 {
		return initialStaleAfter
	}
	return max(stalePeriods*min(c.Period(), time.Hour), minStaleAfter)
}
