package chart

import (
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/history"
)

func end(p history.Point) time.Time { return p.At.Add(p.Span) }

// follows reports whether t comes straight after p. Collections are not evenly spaced,
// so a delay of up to half a span does not count as a gap.
func follows(p history.Point, t time.Time) bool { return between(p.At, t) <= float64(p.Span+p.Span/2) }

// runs splits points at their gaps.
func runs(points []history.Point) [][]history.Point {
	var all [][]history.Point
	start := 0
	for i := 1; i <= len(points); i++ {
		if i == len(points) || !follows(points[i-1], points[i].At) {
			all, start = append(all, points[start:i]), i
		}
	}
	return all
}

// gaps returns the intervals that no point covers. The points may come from several
// series, in any order.
func (a axis) gaps(points []history.Point) []Interval {
	if len(points) == 0 {
		return []Interval{{0, side}}
	}
	if byTime := func(p, q history.Point) int { return p.At.Compare(q.At) }; !slices.IsSortedFunc(points, byTime) {
		points = slices.Clone(points)
		slices.SortFunc(points, byTime)
	}
	var gaps []Interval
	latest := points[0]
	if latest.At.Sub(a.From) > latest.Span {
		gaps = append(gaps, a.interval(a.From, latest.At))
	}
	for _, p := range points[1:] {
		if !follows(latest, p.At) {
			gaps = append(gaps, a.interval(end(latest), p.At))
		}
		if end(p).After(end(latest)) {
			latest = p
		}
	}
	if !follows(latest, a.To) {
		gaps = append(gaps, a.interval(end(latest), a.To))
	}
	return gaps
}
