package format

import (
	"time"

	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/human"
)

// Timestamp formats a date and time. It names the zone, so that pasted text is unambiguous.
func Timestamp(t time.Time, zone *time.Location) string {
	return t.In(zone).Format("2006-01-02 15:04:05 MST")
}

// TimeOfDay formats a time without its date or zone.
func TimeOfDay(t time.Time, zone *time.Location) string { return t.In(zone).Format("15:04:05") }

// Day formats a date.
func Day(t time.Time, zone *time.Location) string { return t.In(zone).Format("Mon 2 Jan") }

// ShortTime formats t in the zone of now, with its date unless that is today.
func ShortTime(t, now time.Time) string {
	t = t.In(now.Location())
	if sameDay(t, now) {
		return t.Format("15:04:05 MST")
	}
	return t.Format("2 Jan 15:04 MST")
}

// TimeRange formats a range. The end has no date if it is on the same day, and a short
// range has seconds.
func TimeRange(r history.Range, zone *time.Location) string {
	r, clock := r.In(zone), "15:04"
	if r.To.Sub(r.From) < 10*time.Minute && r.From.Second()+r.To.Second() > 0 {
		clock = time.TimeOnly
	}
	end := "2 Jan " + clock + " MST"
	if sameDay(r.From, r.To) {
		end = clock + " MST"
	}
	return r.From.Format("2 Jan "+clock) + " to " + r.To.Format(end)
}

// Elapsed formats the time from t to now, truncated to seconds.
func Elapsed(t, now time.Time) string {
	d := max(now.Sub(t), 0).Truncate(time.Second)
	if d >= 2*time.Minute && d < 10*time.Minute {
		return Int(d/time.Minute) + " min"
	}
	return human.Duration(d)
}

// Ago formats how long before now t was.
func Ago(t, now time.Time) string {
	if now.Sub(t) < time.Second {
		return "just now"
	}
	return Elapsed(t, now) + " ago"
}

// Seconds formats a number of seconds.
func Seconds(v float64) string { return human.Duration(ToDuration(v)) }

// ToDuration converts seconds. It caps them at a century, to avoid overflow.
func ToDuration(seconds float64) time.Duration {
	const century = 100 * 365 * 24 * 3600
	return time.Duration(min(seconds, century) * float64(time.Second))
}

func sameDay(a, b time.Time) bool {
	return a.Format(time.DateOnly) == b.Format(time.DateOnly)
}
