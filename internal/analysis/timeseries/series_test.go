package timeseries_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/timeseries"
)

var start = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

func TestSeriesStaysBoundedAndDenseForItsAge(t *testing.T) {
	const interval = 10 * time.Second
	rng := rand.New(rand.NewPCG(5, 6))
	var series timeseries.Series[int]
	series.Add(start, 0)
	now := start
	for i := 1; now.Sub(start) < 7*24*time.Hour; i++ {
		now = now.Add(interval + time.Duration(rng.Int64N(int64(time.Second))))
		series.Add(now, i)
	}

	points := series.Points
	if len(points) != timeseries.MaxPoints || series.Span() != now.Sub(start) || !series.At.Equal(now) {
		t.Fatalf("%d points over %s, up to %s", len(points), series.Span(), series.At)
	}
	for i := 1; i < len(points); i++ {
		gap, age := points[i-1].Age-points[i].Age, points[i].Age
		if gap > age/2+2*interval {
			t.Errorf("a gap of %s at an age of %s", gap, age)
		}
	}
}

func TestSeriesDropsLaterPointsWhenTheClockStepsBack(t *testing.T) {
	var series timeseries.Series[int64]
	for i, minute := range []int{0, 10, 20, 8} {
		series.Add(start.Add(time.Duration(minute)*time.Minute), int64(100*i))
	}
	for minute, want := range map[int]float64{-1: 0, 2: 75, 8: 300, 15: 300} {
		if got := timeseries.Interpolate(series.Around(time.Duration(8-minute) * time.Minute)); got != want {
			t.Errorf("minute %d reads %v, want %v", minute, got, want)
		}
	}
}

func TestSeriesHoldsAnUnchangedValueInTwoPoints(t *testing.T) {
	var series timeseries.Series[int64]
	minute := func(n int) time.Time { return start.Add(time.Duration(n) * time.Minute) }
	series.Add(minute(0), 0)
	series.Add(minute(2), 100)
	for n := 3; n <= 100; n++ {
		series.Extend(minute(n), func(a, b int64) bool { return a == b })
	}
	series.Add(minute(102), 200)
	for n, want := range map[int]float64{1: 50, 2: 100, 50: 100, 100: 100, 101: 150} {
		if got := timeseries.Interpolate(series.Around(series.At.Sub(minute(n)))); got != want || len(series.Points) != 4 {
			t.Errorf("minute %d reads %v from %d points, want %v from 4", n, got, len(series.Points), want)
		}
	}
}
