package store

import (
	"fmt"
	"time"

	"github.com/rackpulse/rackpulse/store/internal/series"
)

// A clock that is years ahead would expire everything, and fill the archive with
// weeks that have not happened. So one that leaps must hold for a while before it
// is believed. A long downtime looks the same, and loses nothing by the wait.
const (
	leap      = 7 * series.Day
	probation = series.Day
)

// doubtUntil returns the time from which the clock that shows now is believed.
func doubtUntil(t txn, now int64) (until int64, err error) {
	var last int64
	_, err = t.get(`SELECT maintained, doubt_until FROM upkeep`, nil, &last, &until)
	switch {
	case last != 0 && now-last > leap:
		until = now + probation
	case until-now > leap:
		until = 0 // it has come back
	}
	return until, err
}

// followClock notes the time, and reports whether it is in doubt.
func followClock(t txn, now int64) (doubted bool, err error) {
	until, err := doubtUntil(t, now)
	if err != nil {
		return false, err
	}
	return now < until, t.exec(`UPDATE upkeep SET maintained = ?, doubt_until = ?`, now, until)
}

func refuseAfterLeap(t txn, now time.Time) error {
	until, err := doubtUntil(t, series.Floor(now.UnixMilli(), series.Hour))
	if err != nil || now.UnixMilli() >= until {
		return err
	}
	return fmt.Errorf("the clock has leapt by over a week, or Rackpulse was stopped that long; if the time is right, this resumes at %s",
		timeOf(until).Format(time.RFC3339))
}
