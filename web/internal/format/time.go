package format

import (
	"time"

	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/human"
)

// A time names its zone, so that a pasted one reads the same everywhere.

// Stamp spells a moment in full.
func Stamp(t time.Time, zone *time.Location) string {
	return t.In(zone).Format("2006-01-02 15:04:05 MST")
}

// Clock spells the time of day.
func Clock(t time.Time, zone *time.Location) string { return t.In(zone).Format("15:04:05") }

// Day spells the date.
func Day(t time.Time, zone *time.Location) string { return t.In(zone).Format("Mon 2 Jan") }

// Moment spells a time in the zone of now, with its date unless that is today.
func Moment(t, now time.Time) string {
	if t = t.In(now.Location()); sameDay(t, now) {
		return t.Format("15:04:05 MST")
	}
	return t.Format("2 Jan 15:04 MST")
}

// Span spells a range.
func Span(r history.Range, zone *time.Location) string {
	r, end := r.In(zone), "2 Jan 15:04 MST"
	if sameDay(r.From, r.To) {
		end = "15:04 MST"
	}
	return r.From.Format("2 Jan 15:04") + " to " + r.To.Format(end)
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
	return a.Format(time.DateOnly) == b.Format(time.DateOnly)
}
