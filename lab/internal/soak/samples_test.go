package soak

import "testing"

func TestOnlyGrowthAfterTheFirstQuarterCounts(t *testing.T) {
	for name, tt := range map[string]struct {
		resident []float64
		flat     bool
	}{
		"filling at the start": {[]float64{10, 50, 80, 80, 81, 82, 80, 83}, true},
		"a leak":               {[]float64{80, 82, 84, 86, 88, 92, 96, 100}, false},
		"too short":            {[]float64{80, 80}, false},
	} {
		var r Result
		for _, bytes := range tt.resident {
			r.Samples = append(r.Samples, Sample{Resident: bytes})
		}
		text, flat := r.Report()
		if flat != tt.flat {
			t.Errorf("%s: flat is %t\n%s", name, flat, text)
		}
	}
}
