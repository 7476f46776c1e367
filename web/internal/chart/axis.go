// Package chart draws history as SVG. Shapes are drawn in a 1000 by 1000 square that
// stretches to fit the page. Text is placed outside that square by percentages, so a
// chart fits any width without a script or distorted letters.
package chart

import (
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/rackpulse/rackpulse/internal/history"
)

const (
	side     = 1000.0
	maxTicks = 7
	day      = 24 * time.Hour
)

// Tick is a labelled position, from 0 to side.
type Tick struct {
	At    float64
	Label string
}

// Interval is a part of the time axis, from 0 to side.
type Interval struct{ From, To float64 }

// axis is the time axis. Charts of the same range line up.
type axis history.Range

func (a axis) x(t time.Time) float64 {
	if !a.To.After(a.From) {
		return 0
	}
	return min(max(side*between(a.From, t)/between(a.From, a.To), 0), side)
}

// between returns the nanoseconds from one time to another. It is faster than Time.Sub.
func between(from, to time.Time) float64 {
	return float64(to.Unix()-from.Unix())*1e9 + float64(to.Nanosecond()-from.Nanosecond())
}

func (a axis) interval(from, to time.Time) Interval { return Interval{a.x(from), a.x(to)} }

// visible keeps the points that overlap the axis and hold numbers.
func (a axis) visible(points []history.Point) []history.Point {
	hidden := func(p history.Point) bool {
		sum := p.Min + p.Mean + p.Max
		return p.At.After(a.To) || !end(p).After(a.From) || math.IsNaN(sum) || math.IsInf(sum, 0)
	}
	for len(points) > 0 && hidden(points[0]) {
		points = points[1:]
	}
	if slices.ContainsFunc(points, hidden) {
		return slices.DeleteFunc(slices.Clone(points), hidden)
	}
	return points
}

var timeSteps = []time.Duration{
	time.Second, 5 * time.Second, 15 * time.Second, 30 * time.Second,
	time.Minute, 2 * time.Minute, 3 * time.Minute, 5 * time.Minute, 10 * time.Minute, 15 * time.Minute, 30 * time.Minute,
	time.Hour, 2 * time.Hour, 4 * time.Hour, 6 * time.Hour, 12 * time.Hour,
	day, 2 * day, 5 * day, 14 * day, 30 * day, 60 * day, 120 * day,
}

// stepFor returns the smallest round time that is at least d.
func stepFor(d time.Duration) time.Duration {
	for _, step := range timeSteps {
		if step >= d {
			return step
		}
	}
	return d.Truncate(100*day) + 100*day
}

// ticks returns ticks at round times in the axis's time zone. It leaves out those near
// the edges, whose labels would be cut off.
func (a axis) ticks() []Tick {
	const margin = 25
	step := stepFor(a.To.Sub(a.From) / maxTicks)
	var ticks []Tick
	for wall := wallClock(a.From.In(a.To.Location())).Truncate(step); wall.Before(wallClock(a.To)); wall = wall.Add(step) {
		_, offset := a.To.Zone()
		t := wall.Add(-time.Duration(offset) * time.Second).In(a.To.Location())
		if step >= day { // keep ticks at midnight across daylight saving changes
			t = time.Date(wall.Year(), wall.Month(), wall.Day(), 0, 0, 0, 0, a.To.Location())
		}
		layout := "15:04"
		switch {
		case step < time.Minute:
			layout = time.TimeOnly
		case t.Hour() == 0 && t.Minute() == 0:
			layout = "2 Jan"
		}
		if x := a.x(t); x > margin && x < side-margin {
			ticks = append(ticks, Tick{x, t.Format(layout)})
		}
	}
	return ticks
}

// wallClock returns the UTC time with the same clock reading as t, so that Truncate
// rounds in t's zone.
func wallClock(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

// coord formats a position in the square.
func coord(v float64) string { return string(appendCoord(nil, v)) }

// appendCoord appends v to one decimal place. v must not be negative.
func appendCoord(path []byte, v float64) []byte {
	tenths := int64(math.Round(v * 10))
	path = strconv.AppendInt(path, tenths/10, 10)
	if tenths%10 > 0 {
		path = append(path, '.', byte('0'+tenths%10))
	}
	return path
}

// percent formats a position as a percentage of the square's side.
func percent(v float64) string { return strconv.FormatFloat(math.Round(v*10)/100, 'f', -1, 64) + "%" }

func millis(t time.Time) string { return strconv.FormatInt(t.UnixMilli(), 10) }
