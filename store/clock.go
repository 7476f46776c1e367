package store

import (
	"fmt"
	"time"

	"github.com/rackpulse/rackpulse/store/internal/series"
)

// A clock that is years ahead would expire everything, and issue reports for weeks
// that have not happened. So after a jump of more than maxClockJump, both wait for
// clockJumpDelay. A long downtime looks the same, and loses nothing by the wait.
const (
	maxClockJump   = 7 * series.Day
	clockJumpDelay = series.Day
)

// clockTrustedFrom returns the time from which the clock, now showing now, is trusted.
func clockTrustedFrom(t txn, now int64) (until int64, err error) {
	var last int64
	_, err = t.get(`SELECT maintained, doubt_until FROM upkeep`, nil, &last, &until)
	switch {
	case last != 0 && now-last > maxClockJump:
		until = now + clockJumpDelay
	case until-now > maxClockJump:
		until = 0 // the clock has been set back again
	}
	return until, err
}

// recordClock stores the time, and reports whether it follows too soon after a jump.
func recordClock(t txn, now int64) (afterJump bool, err error) {
	until, err := clockTrustedFrom(t, now)
	if err != nil {
		return false, err
	}
	return now < until, t.exec(`UPDATE upkeep SET maintained = ?, doubt_until = ?`, now, until)
}

func refuseAfterClockJump(t txn, now time.Time) error {
	until, err := clockTrustedFrom(t, series.Floor(now.UnixMilli(), series.Hour))
	if err != nil || now.UnixMilli() >= until {
		return err
	}
	return fmt.Errorf("the clock has leapt by over a week, or Rackpulse was stopped that long; if the time is right, this resumes at %s",
		timeOf(until).Format(time.RFC3339))
}
