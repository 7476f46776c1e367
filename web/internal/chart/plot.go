package chart

import (
	"fmt"
	"strings"
	"time"

	"github.com/rackpulse/rackpulse/internal/history"
)

// Style is how a line is drawn. It is also the line's CSS class.
type Style string

const (
	Area   Style = "area"
	Dashed Style = "dashed"
	Bars   Style = "bars"
)

// Pick says which of a point's values to draw. Highest and Lowest keep a short spike
// visible in a long range.
type Pick uint8

const (
	Mean Pick = iota
	Highest
	Lowest
)

// Line is one series of a plot.
type Line struct {
	Label  string
	Style  Style
	Pick   Pick
	Points []history.Point
}

func (l Line) value(p history.Point) float64 {
	return max([...]float64{Mean: p.Mean, Highest: p.Max, Lowest: p.Min}[l.Pick], 0)
}

// Mark is an event, drawn as a vertical line.
type Mark struct {
	At, End time.Time
	Label   string
}

// Plot is a chart of values over time.
type Plot struct {
	Title, Note string
	Range       history.Range
	Unit        Unit
	Lines       []Line
	Limit       float64 // zero for none
	Marks       []Mark
	Highlight   history.Range // zero for none
}

// drawing is a plot laid out.
type drawing struct {
	Values  []Tick
	Shapes  []shape
	Gaps    []Interval
	Limit   *Tick
	HasData bool
}

type shape struct {
	Line
	Stroke, Fill string // path data
	Latest       string // the last value, or a dash if the line ends in a gap
	Readings     string
}

func (p Plot) draw() drawing {
	a := axis(p.Range)
	var d drawing
	var all []history.Point
	var highest float64
	for _, line := range p.Lines {
		line.Points = a.visible(line.Points)
		for _, point := range line.Points {
			highest = max(highest, line.value(point))
		}
		all = append(all, line.Points...)
		d.Shapes = append(d.Shapes, shape{Line: line})
	}
	d.Gaps, d.HasData = a.gaps(all), len(all) > 0

	// The scale includes the limit, so that a timer's normal jitter looks small.
	top, ticks := p.Unit.scale(max(highest, p.Limit))
	y := func(v float64) float64 { return side - side*v/top }
	if d.HasData {
		d.Values = ticks
	}
	if d.HasData && p.Limit > 0 {
		d.Limit = &Tick{At: y(p.Limit)}
	}
	for i := range d.Shapes {
		s := &d.Shapes[i]
		if s.Style == Bars {
			s.traceBars(a, y)
		} else {
			s.trace(a, y)
		}
		s.Latest, s.Readings = readings(a, s.Points, func(point history.Point) string { return p.Unit.text(s.value(point)) })
	}
	return d
}

// trace joins the midpoints of the points. It extends each run to its edges, so that a
// single point is visible too.
func (s *shape) trace(a axis, y func(float64) float64) {
	var stroke, fill []byte
	draw := func(command byte, x, value float64) {
		stroke = appendCoord(append(appendCoord(append(stroke, command), x), ' '), y(value))
	}
	for _, run := range runs(s.Points) {
		start, left, right := len(stroke), a.x(run[0].At), a.x(end(run[len(run)-1]))
		draw('M', left, s.value(run[0]))
		for _, p := range run {
			draw('L', a.x(p.At.Add(p.Span/2)), s.value(p))
		}
		stroke = appendCoord(append(stroke, 'H'), right)
		if s.Style == Area {
			fill = fmt.Appendf(fill, "%sV%sH%sZ", stroke[start:], coord(side), coord(left))
		}
	}
	s.Stroke, s.Fill = string(stroke), string(fill)
}

func (s *shape) traceBars(a axis, y func(float64) float64) {
	var fill strings.Builder
	for _, p := range s.Points {
		bar := a.interval(p.At, end(p))
		inset := min((bar.To-bar.From)*0.12, 4)
		fmt.Fprintf(&fill, "M%s %sV%sH%sV%sZ",
			coord(bar.From+inset), coord(side), coord(y(s.value(p))), coord(bar.To-inset), coord(side))
	}
	s.Fill = fill.String()
}
