package chart

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/rackpulse/rackpulse/internal/history"
)

var (
	start = time.Date(2026, 3, 9, 12, 0, 0, 0, time.UTC)
	span  = history.Range{From: start, To: start.Add(10 * time.Minute)}
)

// minutes makes a point of each minute from start; a negative value leaves it out.
func minutes(values ...float64) []history.Point {
	var points []history.Point
	for i, v := range values {
		if v >= 0 {
			points = append(points, history.Point{At: start.Add(time.Duration(i) * time.Minute), Span: time.Minute, Mean: v / 2, Max: v})
		}
	}
	return points
}

func labels(ticks []Tick) []string {
	var all []string
	for _, tick := range ticks {
		all = append(all, tick.Label)
	}
	return all
}

func TestLineBreaksAtAGap(t *testing.T) {
	d := Plot{Range: span, Unit: Count, Lines: []Line{{Style: Area, Pick: Highest, Points: minutes(0, 10, -1, -1, 5)}}}.draw()
	if want := "M0 1000L50 1000L150 0H200M400 500L450 500H500"; d.Shapes[0].Stroke != want {
		t.Errorf("the line is %s, want %s", d.Shapes[0].Stroke, want)
	}
	if want := []Interval{{200, 400}, {500, 1000}}; !slices.Equal(d.Gaps, want) {
		t.Errorf("the gaps are %v, want %v", d.Gaps, want)
	}
	want := `{"x":[1000,2000,4000,5000,10000],"v":["0","10","–","5","–"]}`
	if d.Shapes[0].Readings != want || d.Shapes[0].Latest != noReading {
		t.Errorf("it reads %s, and now %s", d.Shapes[0].Readings, d.Shapes[0].Latest)
	}
}

func TestLateCollectionIsNoGap(t *testing.T) {
	points := minutes(1, 1, 1, 1, 1, 1, 1, 1, 1, 8)
	points[4].At = points[4].At.Add(10 * time.Second)
	d := Plot{Range: span, Unit: Count, Lines: []Line{{Points: points}}}.draw()
	if len(d.Gaps) > 0 || d.Shapes[0].Latest != "4" {
		t.Errorf("the gaps are %v, and the latest mean is %s", d.Gaps, d.Shapes[0].Latest)
	}
}

func TestNoDataIsAllGapAndNoZero(t *testing.T) {
	d := Plot{Range: span, Unit: Seconds, Limit: 300, Lines: []Line{{Points: []history.Point{{At: start, Span: time.Minute, Max: math.NaN()}}}}}.draw()
	if d.HasData || d.Values != nil || d.Shapes[0].Stroke != "" || !slices.Equal(d.Gaps, []Interval{{0, side}}) {
		t.Errorf("drew %+v", d)
	}
}

func TestScaleHoldsTheLimit(t *testing.T) {
	d := Plot{Range: span, Unit: Seconds, Limit: 300, Lines: []Line{{Points: minutes(2)}}}.draw()
	if want := []string{"0 s", "100 s", "200 s", "300 s"}; !slices.Equal(labels(d.Values), want) || d.Limit.At != 0 {
		t.Errorf("the scale is %v with the limit at %v", d.Values, d.Limit)
	}
}

func TestTicksAreRound(t *testing.T) {
	for want, ticks := range map[string][]Tick{
		"0 5k 10k 15k":                   second(Count.scale(12_345)),
		"0 1":                            second(Count.scale(0)),
		"0 B 512 KiB 1 MiB 1.5 MiB":      second(Bytes.scale(1_200_000)),
		"0 s 30 min 60 min":              second(Seconds.scale(3500)),
		"$0 $0.50 $1.00 $1.50":           second(Money("USD").scale(1.2)),
		"12:02 12:04 12:06 12:08":        axis(span).ticks(),
		"16:00 20:00 10 Mar 04:00 08:00": axis{start, start.Add(day)}.ticks(),
	} {
		if got := strings.Join(labels(ticks), " "); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func second(_ float64, ticks []Tick) []Tick { return ticks }

func TestHeatMapPutsTheWorstOnTop(t *testing.T) {
	h := HeatMap{Range: span, Unit: Seconds, Limit: 100}
	for i := range maxHeatRows + 1 {
		h.Series = append(h.Series, history.Series{Key: strconv.Itoa(i), Points: minutes(1)})
	}
	h.Series = append(h.Series, history.Series{Key: "slow", Points: minutes(1, 2, 80, 120, -1, 40)}, history.Series{Key: "left out by the store"})

	rows, omitted, _ := h.strips()
	want := []cell{{Interval{0, 200}, "shade-0"}, {Interval{200, 300}, "warning"}, {Interval{300, 400}, "critical"}, {Interval{500, 600}, "shade-2"}}
	if rows[0].Label != "slow" || !slices.Equal(rows[0].Cells, want) || omitted != 3 {
		t.Errorf("the top row is %+v, with %d left out", rows[0], omitted)
	}
}

func anyPlot(t *rapid.T) Plot {
	length := time.Duration(rapid.Int64Range(int64(time.Second), int64(732*day)).Draw(t, "length"))
	step := length / time.Duration(rapid.IntRange(1, 60).Draw(t, "steps"))
	var points []history.Point
	for i, v := range rapid.SliceOfN(rapid.OneOf(rapid.Just(-1.0), rapid.Float64Range(0, 1e9)), 0, 70).Draw(t, "values") {
		if v >= 0 {
			points = append(points, history.Point{At: start.Add(time.Duration(i-3) * step), Span: step, Mean: v, Max: v})
		}
	}
	return Plot{
		Range: history.Range{From: start, To: start.Add(length)},
		Unit:  rapid.SampledFrom([]Unit{Count, Rate, Seconds, Bytes, Money("USD")}).Draw(t, "unit"),
		Limit: rapid.Float64Range(0, 1e4).Draw(t, "limit"),
		Lines: []Line{{Style: rapid.SampledFrom([]Style{Area, Dashed, Bars}).Draw(t, "style"), Points: points}},
	}
}

func TestAnyPlotStaysInItsSquare(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := anyPlot(t)
		d := p.draw()
		for _, text := range strings.FieldsFunc(d.Shapes[0].Stroke+d.Shapes[0].Fill, func(r rune) bool { return strings.ContainsRune("MLHVZ ", r) }) {
			if v, err := strconv.ParseFloat(text, 64); err != nil || !(v >= 0 && v <= side) {
				t.Fatalf("a coordinate is %s", text)
			}
		}
		values := labels(d.Values)
		if len(slices.Compact(slices.Clone(values))) != len(values) || len(values) > 5 {
			t.Fatalf("the value ticks are %v", values)
		}
		if ticks := axis(p.Range).ticks(); len(ticks) > maxTicks {
			t.Fatalf("the time ticks are %v", ticks)
		}
	})
}

func TestGapsLieExactlyWhereDataDoesNot(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := anyPlot(t)
		a, points, gaps := axis(p.Range), p.Lines[0].Points, p.draw().Gaps
		inGap := func(at time.Time) bool {
			return slices.ContainsFunc(gaps, func(g Interval) bool { return g.From < a.x(at) && a.x(at) < g.To })
		}
		for i, point := range points {
			if inGap(point.At.Add(point.Span / 2)) {
				t.Fatalf("point %d lies in one of the gaps %v", i, gaps)
			}
			missing := end(point).Add(point.Span / 2)
			if i+1 < len(points) && points[i+1].At.After(missing) && point.At.After(a.From) && points[i+1].At.Before(a.To) && !inGap(missing) {
				t.Fatalf("nothing follows point %d, but the gaps are %v", i, gaps)
			}
		}
	})
}
