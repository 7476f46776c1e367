package spell

import (
	"time"

	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/human"
)

// Times are in UTC, so that a pasted link or summary reads the same everywhere.

// Stamp spells a moment in full.
func Stamp(t time.Time) string { return t.UTC().Format("2006-01-02 15:04:05 UTC") }

// Clock spells the time of day.
func Clock(t time.Time) string { return t.UTC().Format("15:04:05") }

// Day spells the date.
func Day(t time.Time) string { return t.UTC().Format("Mon 2 Jan") }

// Moment spells a time, with its date unless that is today.
func Moment(t, now time.Time) string {
	if sameDay(t, now) {
		return Clock(t) + " UTC"
	}
	return t.UTC().Format("2 Jan 15:04 UTC")
}

// Span spells a range.
func Span(r history.Range) string {
	end := "2 Jan 15:04 UTC"
	if sameDay(r.From, r.To) {
		end = "15:04 UTC"
	}
	return r.From.UTC().Format("2 Jan 15:04") + " to " + r.To.UTC().Format(end)
}

// Elapsed spells the time from t to now, in whole seconds at the finest.
func Elapsed(t, now time.Time) string {
	d := max(now.Sub(t), 0).Truncate(time.Second)
	if d >= 2*time.Minute && d < 10*time.Minute {
		return Int(d/time.Minute) + " min"
	}
	return human.Duration(d)
}

// Ago spells how long before now t was.
func Ago(t, now time.Time) string {
	if now.Sub(t) < time.Second {
		return "just now"
	}
	return Elapsed(t, now) + " ago"
}

func sameDay(a, b time.Time) bool {
	return a.UTC().Format(time.DateOnly) == b.UTC().Format(time.DateOnly)
}
