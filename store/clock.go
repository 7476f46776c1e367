package store

import (
	"fmt"
	"time"

	"github.com/rackpulse/rackpulse/store/internal/series"
	"github.com/rackpulse/rackpulse/store/internal/txn"
)

// A clock that is years ahead would expire everything, and issue reports for weeks
// that have not happened. So after a jump of more than maxClockJump, both wait for
// clockJumpDelay. A long downtime looks the same, and loses nothing by the wait.
const (
	maxClockJump   = 7 * series.Day
	clockJumpDelay = series.Day
)

// clockTrustedFrom returns the time from which the clock, now showing now, is trusted.
func clockTrustedFrom(t *txn.Tx, now int64) int64 {
	var last, until int64
	t.Get(`SELECT maintained, doubt_until FROM upkeep`, nil, &last, &until)
	switch {
	case last != 0 && now-last > maxClockJump:
		return now + clockJumpDelay
	case until-now > maxClockJump:
		return 0 // the clock has been set back again
	}
	return until
}

// recordClock stores the time, and reports whether it follows too soon after a jump.
func recordClock(t *txn.Tx, now int64) (afterJump bool) {
	until := clockTrustedFrom(t, now)
	t.Exec(`UPDATE upkeep SET maintained = ?, doubt_until = ?`, now, until)
	return now < until
}

func refuseAfterClockJump(t *txn.Tx, now time.Time) {
	if until := clockTrustedFrom(t, series.Floor(now.UnixMilli(), series.Hour)); now.UnixMilli() < until {
		t.Fail(fmt.Errorf("the clock has jumped by more than a week, or Rackpulse was stopped that long; if the time is right, this resumes at %s",
			timeOf(until).Format(time.RFC3339)))
	}
}
