package push

import (
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/collector/internal/clientmetrics"
)

// delaysKept spans a brief network delay, but still follows clock drift.
const delaysKept = 4

// entry is one client in the registry.
type entry struct {
	report   *clientmetrics.Report
	host     string
	cadence  clientmetrics.Cadence
	at       time.Time // the report's time on the local clock
	senderAt time.Time // the report's time on the sender's clock
	// delays holds the arrival time minus the sender's time for the latest reports.
	// The smallest is taken as the clock offset, and any excess as transit time.
	delays []time.Duration
}

// updateTime converts the report's time to the local clock, if the report is new.
func (e *entry) updateTime(arrived time.Time) {
	switch senderAt := e.report.At; {
	case senderAt.IsZero():
		e.at = arrived
		e.cadence.Observe(arrived)
	case senderAt.After(e.senderAt):
		delay := arrived.Sub(senderAt)
		if len(e.delays) == delaysKept {
			e.delays = slices.Delete(e.delays, 0, 1)
		}
		e.delays = append(e.delays, delay)
		e.at, e.senderAt = arrived.Add(slices.Min(e.delays)-delay), senderAt
		e.cadence.Observe(senderAt)
	}
}

// staleFor returns how long the client has been stale; negative if it is not.
func (e *entry) staleFor(now time.Time) time.Duration {
	return now.Sub(e.at.Add(e.cadence.StaleAfter()))
}
