package view

import (
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/web/internal/format"
	"github.com/rackpulse/rackpulse/web/internal/summary"
	"github.com/rackpulse/rackpulse/web/internal/timermap"
)

// PastTimers holds the worst readings of a past range, by group.
type PastTimers struct{ Poll, Heartbeat map[string]history.Reading }

func (t PastTimers) poll(g *summary.PastGroup) insight.Timer {
	return worstTimer(t.Poll[g.Name], g.Highest(history.GroupPollGap))
}

func (t PastTimers) heartbeat(g *summary.PastGroup) insight.Timer {
	return worstTimer(t.Heartbeat[g.Name], g.Highest(history.GroupHeartbeatAge))
}

// worstTimer falls back on the highest sample, since an earlier release stored no readings.
func worstTimer(r history.Reading, highest cluster.Figure[float64]) insight.Timer {
	t := timermap.Timer(r)
	if !t.Worst.Known() {
		t.Worst = asDuration(highest)
	}
	return t
}

// withLimit formats a timer's worst reading, with its limit as the basis.
func withLimit(t insight.Timer) format.Figure {
	f := format.Duration(t.Worst)
	if f.Known() && t.Limit.Known() {
		f.Basis = "against a limit of " + format.Duration(t.Limit).InWords()
	}
	return f
}
