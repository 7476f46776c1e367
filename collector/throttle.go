package collector

import (
	"fmt"
	"strings"
	"time"

	"github.com/rackpulse/rackpulse/collector/internal/connect"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
)

// throttleReportCycles is how long a throttle is reported. Backing off ends it for a few
// cycles at a time, though the quota is still too low.
const throttleReportCycles = 6

// throttling is the latest time that a quota slowed the collector.
type throttling struct {
	key        cluster.QuotaKey
	delay      time.Duration
	cyclesLeft int
}

// observe notes this cycle's throttles, and reports whether there were any. Only the request
// quota applies to admin requests, so a throttle on fetches alone is put down to their bytes.
func (t *throttling) observe(settings *connect.Settings) (throttled bool) {
	t.cyclesLeft = max(t.cyclesLeft-1, 0)
	switch requests, fetches := settings.LinkThrottles.Longest(), settings.FranzThrottles.Longest(); {
	case requests.Delay > 0:
		*t = throttling{cluster.RequestPercentage, requests.Delay, throttleReportCycles}
	case fetches.Delay > 0:
		*t = throttling{cluster.ConsumerByteRate, fetches.Delay, throttleReportCycles}
	}
	return t.cyclesLeft == throttleReportCycles
}

// report adds the throttle to the status of the quotas, and of the sources that it cut short.
func (t *throttling) report(sources []cluster.SourceStatus) {
	if t.cyclesLeft == 0 {
		return
	}
	for i := range sources {
		switch s := &sources[i]; s.Source {
		case cluster.SourceQuotas:
			s.State, s.Throttled, s.NotOffered = cluster.SourcePartial, true, false
			s.Detail = fmt.Sprintf("A quota throttles Rackpulse: brokers delay its requests by up to %s. Rackpulse waits for each delay to end, and samples fewer batches. "+
				"Anything that it cannot read in time is shown as unknown. %s", human.Duration(t.delay), s.Detail)
			s.Remedy = strings.TrimSpace(fmt.Sprintf("Raise %s for Rackpulse's user or its client id, %s, or raise the interval. %s", t.key, connect.ClientID, s.Remedy))
		case cluster.SourceOffsetsTopic, cluster.SourceBatchHeaders:
			if s.State == cluster.SourcePartial || s.State == cluster.SourceFailed {
				s.Detail += " A quota throttles Rackpulse, which can make reads fail."
			}
		}
	}
}
