package push

import (
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/collector/internal/clientmetrics"
)

// lagsKept outlasts a short jam on the way, and still follows a drifting clock.
const lagsKept = 4

// entry is one client in the inbox.
type entry struct {
	report  *clientmetrics.Report
	host    string
	cadence clientmetrics.Cadence
	at      time.Time // of the report, on our clock
	own     time.Time // and on the sender's
	// lags are how far the latest reports' arrivals trailed their own times. The
	// least is the sender's clock error; any more is delay on the way.
	lags []time.Duration
}

// date puts the report on our clock, if it is a new one.
func (e *entry) date(arrived time.Time) {
	switch own := e.report.At; {
	case own.IsZero():
		e.at = arrived
		e.cadence.Note(arrived)
	case own.After(e.own):
		lag := arrived.Sub(own)
		if len(e.lags) == lagsKept {
			e.lags = slices.Delete(e.lags, 0, 1)
		}
		e.lags = append(e.lags, lag)
		e.at, e.own = arrived.Add(slices.Min(e.lags)-lag), own
		e.cadence.Note(own)
	}
}

// quietFor is positive once a client has missed a few of its own periods.
func (e *entry) quietFor(now time.Time) time.Duration {
	return now.Sub(e.at.Add(e.cadence.Patience()))
}
