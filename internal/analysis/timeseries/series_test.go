package timeseries_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/timeseries"
)

var start = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

func TestTrailStaysBoundedAndDenseForItsAge(t *testing.T) {
	const interval = 10 * time.Second
	rng := rand.New(rand.NewPCG(5, 6))
	var trail timeseries.Series[int]
	trail.Add(start, 0)
	now := start
	for i := 1; now.Sub(start) < 7*24*time.Hour; i++ {
		now = now.Add(interval + time.Duration(rng.Int64N(int64(time.Second))))
		trail.Add(now, i)
	}

	if len(trail) != timeseries.MaxPoints || !trail[0].At.Equal(start) || !trail.Last().At.Equal(now) {
		t.Fatalf("%d marks from %s to %s", len(trail), trail[0].At, trail.Last().At)
	}
	for i := 1; i < len(trail); i++ {
		hole, age := trail[i].At.Sub(trail[i-1].At), now.Sub(trail[i].At)
		if hole > age/2+2*interval {
			t.Errorf("a hole of %s at an age of %s", hole, age)
		}
	}
}

func TestTrailForgetsTheFutureWhenTheClockStepsBack(t *testing.T) {
	var trail timeseries.Series[int64]
	for i, minute := range []int{0, 10, 20, 8} {
		trail.Add(start.Add(time.Duration(minute)*time.Minute), int64(100*i))
	}
	for minute, want := range map[int]float64{-1: 0, 2: 75, 8: 300, 15: 300} {
		if got := timeseries.Interpolate(trail.Around(start.Add(time.Duration(minute) * time.Minute))); got != want {
			t.Errorf("minute %d reads %v, want %v", minute, got, want)
		}
	}
}

func TestTrailHoldsAStandstillInTwoMarks(t *testing.T) {
	var trail timeseries.Series[int64]
	minute := func(n int) time.Time { return start.Add(time.Duration(n) * time.Minute) }
	trail.Add(minute(0), 0)
	trail.Add(minute(2), 100)
	for n := 3; n <= 100; n++ {
		trail.Extend(minute(n), func(a, b int64) bool { return a == b })
	}
	trail.Add(minute(102), 200)
	for n, want := range map[int]float64{1: 50, 2: 100, 50: 100, 100: 100, 101: 150} {
		if got := timeseries.Interpolate(trail.Around(minute(n))); got != want || len(trail) != 4 {
			t.Errorf("minute %d reads %v from %d marks, want %v from 4", n, got, len(trail), want)
		}
	}
}
