package report

import (
	"cmp"
	"fmt"
	"time"
)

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
	return days(Week, first, first.plus(6), s.zone())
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
