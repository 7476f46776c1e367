package chart

import (
	"cmp"
	"slices"

	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/web/internal/format"
)

const (
	maxHeatRows = 16
	shades      = 4
)

// HeatMap shows many series of one metric, a strip each, the worst on top.
type HeatMap struct {
	Title, Note string
	Range       history.Range
	Unit        Unit
	Series      []history.Series // labelled by their keys; one without points counts as left out
	// Values near or past Limit get the warning and critical colours. If Limit is zero, the
	// shades run up to the highest value and imply no status.
	Limit float64
}

// strip is one row of cells.
type strip struct {
	Label            string
	Cells            []cell
	Gaps             []Interval
	Latest, Readings string
}

type cell struct {
	Interval
	Class string
}

// strips returns the rows to draw, how many were left out, and the value of the
// darkest shade.
func (h HeatMap) strips() (rows []strip, omitted int, full float64) {
	type ranked struct {
		history.Series
		peak float64
	}
	a := axis(h.Range)
	var all []ranked
	for _, s := range h.Series {
		if len(s.Points) == 0 {
			omitted++
		}
		s.Points = a.visible(s.Points)
		if len(s.Points) > 0 {
			worst := slices.MaxFunc(s.Points, func(p, q history.Point) int { return cmp.Compare(p.Max, q.Max) })
			all, full = append(all, ranked{s, worst.Max}), max(full, worst.Max)
		}
	}
	if h.Limit > 0 {
		full = h.Limit * format.WarningShare
	}
	slices.SortFunc(all, func(r, s ranked) int { return cmp.Or(cmp.Compare(s.peak, r.peak), cmp.Compare(r.Key, s.Key)) })
	for _, s := range all[:min(len(all), maxHeatRows)] {
		class := func(v float64) string { return h.class(v, full) }
		rows = append(rows, newStrip(a, format.Name(s.Key), s.Points, class, h.Unit.text))
	}
	return rows, omitted + len(all) - len(rows), full
}

func (h HeatMap) class(v, full float64) string {
	if h.Limit > 0 {
		if status := format.ShareStatus(v / h.Limit); status != format.Plain {
			return status.String()
		}
	}
	if full <= 0 || v <= 0 {
		return shade(0)
	}
	return shade(int(min(shades*v/full, shades-1)))
}

func shade(level int) string {
	return [shades]string{"shade-0", "shade-1", "shade-2", "shade-3"}[level]
}

// newStrip colours points by their maximum, and merges neighbours of one class.
func newStrip(a axis, label string, points []history.Point, class, text func(float64) string) strip {
	s := strip{Label: label, Gaps: a.gaps(points)}
	for _, run := range runs(points) {
		for i, p := range run {
			next := cell{a.interval(p.At, end(p)), class(p.Max)}
			if i > 0 {
				last := &s.Cells[len(s.Cells)-1]
				if last.Class == next.Class {
					last.To = max(last.To, next.To)
					continue
				}
				last.To = next.From
			}
			s.Cells = append(s.Cells, next)
		}
	}
	s.Latest, s.Readings = readings(a, points, func(p history.Point) string { return text(p.Max) })
	return s
}

// conditionStrip draws a series of insight.Severity.
func conditionStrip(r history.Range, points []history.Point) strip {
	severity := func(v float64) insight.Severity { return insight.Severity(min(max(v, 0), float64(insight.Critical))) }
	class := func(v float64) string { return format.SeverityStatus(severity(v)).String() }
	text := func(v float64) string {
		if severity(v) == insight.None {
			return "Nothing wrong"
		}
		return format.Capitalize(severity(v).String())
	}
	return newStrip(axis(r), "Condition", axis(r).visible(points), class, text)
}
