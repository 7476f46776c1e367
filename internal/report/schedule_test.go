package report

import (
	"testing"
	"time"

	"pgregory.net/rapid"
)

func zone(t interface{ Fatal(...any) }, name string) *time.Location {
	z, err := time.LoadLocation(name)
	if err != nil {
		t.Fatal(err)
	}
	return z
}

func TestWeeks(t *testing.T) {
	for _, c := range []struct {
		name, zone string
		weekday    time.Weekday
		holds      string
		from, due  string // UTC
		hours      float64
		words      string
	}{
		{"spring forward", "Europe/Berlin", time.Monday, "2026-03-29 12:00", "2026-03-22 23:00", "2026-03-30 06:00", 167, "23 to 29 March 2026"},
		{"fall back", "America/New_York", time.Monday, "2026-11-02 04:59", "2026-10-26 04:00", "2026-11-02 13:00", 169, "26 October to 1 November 2026"},
		{"year end", "UTC", time.Monday, "2027-01-01 00:00", "2026-12-28 00:00", "2027-01-04 08:00", 168, "28 December 2026 to 3 January 2027"},
		{"half-hour offset", "Asia/Kolkata", time.Monday, "2026-03-08 18:45", "2026-03-01 19:00", "2026-03-09 02:30", 168, "2 to 8 March 2026"},
		{"no midnight", "America/Santiago", time.Sunday, "2026-09-06 04:00", "2026-09-06 04:00", "2026-09-13 11:00", 167, "6 to 12 September 2026"},
		{"furthest east", "Pacific/Kiritimati", time.Friday, "2026-01-01 10:00", "2026-01-01 10:00", "2026-01-08 18:00", 168, "2 to 8 January 2026"},
	} {
		t.Run(c.name, func(t *testing.T) {
			const layout = "2006-01-02 15:04"
			s := Schedule{Weekday: c.weekday, Hour: 8, Zone: zone(t, c.zone)}
			holds, _ := time.Parse(layout, c.holds)
			week := s.WeekOf(holds)
			from, due, hours := week.From.UTC().Format(layout), s.due(week).UTC().Format(layout), week.To.Sub(week.From).Hours()
			if from != c.from || due != c.due || hours != c.hours || week.String() != c.words {
				t.Errorf("got %q from %s for %v h, due %s; want %q from %s for %v h, due %s", week, from, hours, due, c.words, c.from, c.hours, c.due)
			}
		})
	}
}

func TestWeeksLeaveNoHourOutEvenAsTheScheduleChanges(t *testing.T) {
	zones := []string{
		"UTC", "Europe/London", "America/Havana", "America/Santiago", "Asia/Beirut", "Asia/Kathmandu",
		"Australia/Lord_Howe", "Pacific/Chatham", "Pacific/Kiritimati", "Pacific/Pago_Pago", "America/St_Johns",
	}
	schedules := rapid.Custom(func(t *rapid.T) Schedule {
		return Schedule{
			Weekday: time.Weekday(rapid.IntRange(0, 6).Draw(t, "weekday")), Hour: rapid.IntRange(0, 23).Draw(t, "hour"),
			Zone: zone(t, rapid.SampledFrom(zones).Draw(t, "zone")),
		}
	})
	rapid.Check(t, func(t *rapid.T) {
		s := schedules.Draw(t, "schedule")
		at := time.Unix(rapid.Int64Range(1.7e9, 2e9).Draw(t, "at"), 0)
		week := s.WeekOf(at)
		if at.Before(week.From) || !at.Before(week.To) {
			t.Fatalf("%+v does not hold %v", week, at)
		}
		for i := range 60 {
			slack := time.Hour
			if i%20 == 19 {
				s, slack = schedules.Draw(t, "changed"), 7*day/2+time.Hour
			}
			next := s.weekAfter(week.To)
			switch {
			case !next.From.Equal(week.To), next.FirstDay <= week.FirstDay:
				t.Fatalf("%+v does not follow %+v", next, week)
			case (next.To.Sub(next.From) - 7*day).Abs() > slack, next.To.UTC().Minute() != 0:
				t.Fatalf("%+v is not a week of whole hours", next)
			case next.To.Weekday() != s.Weekday, s.due(next).Before(next.To), s.due(next).Sub(next.To) > day:
				t.Fatalf("%+v is due %v, against %v", next, s.due(next), s)
			}
			week = next
		}
	})
}
