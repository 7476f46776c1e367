package report

import (
	"cmp"
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // so that time zones work in an image without a zone database
)

const day = 24 * time.Hour

// Date is a day of the calendar, as 2026-12-14. Dates sort as text.
type Date string

func parseDate(text string) (Date, bool) {
	t, err := time.Parse("2006-1-2", strings.TrimSpace(text))
	return dateOf(t), err == nil && t.Year() > 1970
}

func dateOf(t time.Time) Date { return Date(t.Format(time.DateOnly)) }

func (d Date) utc() time.Time {
	t, _ := time.Parse(time.DateOnly, string(d)) // a Date is made only from a time
	return t
}

func (d Date) plus(days int) Date { return dateOf(d.utc().AddDate(0, 0, days)) }

// start returns the first whole UTC hour of that day in zone, because traffic is stored by UTC
// hour. Searching for it also works where a clock change skips midnight.
func (d Date) start(zone *time.Location) time.Time {
	const furthestEast = 15 * time.Hour
	t := d.utc().Add(-furthestEast).In(zone)
	for dateOf(t) < d {
		t = t.Add(time.Hour)
	}
	return t
}

// Kind says how a period was chosen.
type Kind string

const (
	Week      Kind = "week"
	WeekSoFar Kind = "week-so-far"
	Range     Kind = "range"
)

// Period is a run of days in a time zone.
type Period struct {
	Kind     Kind   `json:"kind"`
	FirstDay Date   `json:"first_day"` // names a week in the archive
	LastDay  Date   `json:"last_day"`
	TimeZone string `json:"time_zone"`
	Span
}

func periodOf(kind Kind, first, last Date, zone *time.Location) Period {
	return Period{kind, first, last, zone.String(), Span{first.start(zone), last.plus(1).start(zone)}}
}

// zone falls back to the offset at From for a name that is no longer known.
func (p Period) zone() *time.Location {
	if zone, err := time.LoadLocation(p.TimeZone); err == nil {
		return zone
	}
	return p.From.Location()
}

// before returns the period that p is compared with.
func (p Period) before() Period {
	length := 7
	if p.Kind == Range {
		length = int(p.LastDay.utc().Sub(p.FirstDay.utc())/day) + 1
	}
	earlier := periodOf(p.Kind, p.FirstDay.plus(-length), p.LastDay.plus(-length), p.zone())
	switch p.Kind {
	case WeekSoFar:
		earlier.To = earlier.From.Add(p.To.Sub(p.From))
	case Week:
		earlier.LastDay, earlier.To = p.FirstDay.plus(-1), p.From
	}
	return earlier
}

// String formats the days: "28 December 2026 to 3 January 2027".
func (p Period) String() string {
	const full = "2 January 2006"
	first, last := p.FirstDay.utc(), p.LastDay.utc()
	layout := "2"
	switch {
	case first.Equal(last):
		return last.Format(full)
	case first.Year() != last.Year():
		layout = full
	case first.Month() != last.Month():
		layout = "2 January"
	}
	return first.Format(layout) + " to " + last.Format(full)
}

// FormatTime formats a time in the period's zone.
func (p Period) FormatTime(t time.Time) string { return t.In(p.zone()).Format("Mon 2 Jan 2006, 15:04") }

// Schedule says when the report is issued. It covers the seven days before Weekday.
type Schedule struct {
	Weekday      time.Weekday
	Hour, Minute int
	Zone         *time.Location // UTC if nil
}

// DefaultSchedule reports each Monday to Sunday on the morning after.
var DefaultSchedule = Schedule{Weekday: time.Monday, Hour: 8}

func (s Schedule) zone() *time.Location { return cmp.Or(s.Zone, time.UTC) }

func (s Schedule) String() string {
	return fmt.Sprintf("every %s at %02d:%02d, %s time", s.Weekday, s.Hour, s.Minute, s.zone())
}

// WeekOf returns the week that holds t.
func (s Schedule) WeekOf(t time.Time) Period {
	local := t.Truncate(time.Hour).In(s.zone())
	first := dateOf(local).plus(-int(local.Weekday()-s.Weekday+7) % 7)
	return periodOf(Week, first, first.plus(6), s.zone())
}

// SoFar returns the week that holds now, up to now.
func (s Schedule) SoFar(now time.Time) Period {
	p := s.WeekOf(now)
	p.Kind, p.To = WeekSoFar, now.In(s.zone())
	p.LastDay = dateOf(p.To)
	return p
}

// weekAfter returns the week that begins at end. If the schedule has changed, that week is up to
// half a week longer or shorter, so that every hour is reported exactly once.
func (s Schedule) weekAfter(end time.Time) Period {
	p := s.WeekOf(end.Add(7 * day / 2))
	p.From = end.In(s.zone())
	p.FirstDay = dateOf(p.From.Add(day / 2))
	return p
}

// due returns when a week is to be issued.
func (s Schedule) due(week Period) time.Time {
	year, month, date := week.LastDay.plus(1).utc().Date()
	if due := time.Date(year, month, date, s.Hour, s.Minute, 0, 0, s.zone()); due.After(week.To) {
		return due
	}
	return week.To
}
