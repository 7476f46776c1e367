package history_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/history"
)

func TestTrend(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	between := func(from, to int) func(int) float64 {
		return func(cell int) float64 {
			if cell >= from && cell < to {
				return 0.9
			}
			return 0.1
		}
	}
	for name, c := range map[string]struct {
		cells int
		share func(cell int) float64
		want  history.Direction
	}{
		"a noisy rise":          {60, func(cell int) float64 { return float64(cell)/150 + random.Float64()/10 }, history.Rising},
		"a step up":             {60, between(45, 60), history.Rising},
		"a step down":           {60, between(0, 20), history.Falling},
		"noise":                 {60, func(int) float64 { return random.Float64() }, history.NoTrend},
		"a tiny rise":           {60, func(cell int) float64 { return float64(cell) / 1000 }, history.NoTrend},
		"one spike at the end":  {60, between(59, 60), history.NoTrend},
		"trouble that has gone": {60, between(40, 58), history.NoTrend},
		"too few":               {7, between(3, 7), ""},
	} {
		var trend history.Trend
		for cell := range c.cells {
			trend.Add(cell, history.Reading{Value: time.Duration(c.share(cell) * float64(time.Minute)), Limit: time.Minute, Evidence: cluster.Measured})
			trend.Add(cell, history.Reading{Value: time.Second, Limit: time.Minute, Evidence: cluster.Inferred, Bound: cluster.AtMost})
		}
		if got, change := trend.Fit(); got != c.want {
			t.Errorf("%s is %q by %.2f, want %q", name, got, change, c.want)
		}
	}
}
