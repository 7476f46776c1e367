package sample

import (
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// reached leaves out an upper bound, which a chart would show as a measurement.
func (s *Sampler) reached(m history.Metric, f cluster.Figure[time.Duration]) {
	if f.Bound != cluster.AtMost {
		s.seconds(m, f)
	}
}

// bound samples an upper bound that is below the limit, rounded up to a second.
func (s *Sampler) bound(m history.Metric, t *insight.Timer) {
	if r := history.NewReading(t.Cycle, t.Limit); r.Bound == cluster.AtMost {
		s.integer(m, max(int64((r.Value+time.Second-1)/time.Second), 1), true)
	}
}
