//go:build lab && linux

package lab_test

import (
	"log/slog"
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/lab/internal/soak"
)

// TestSoak is the soak's short cut. It is too short to show growth, so it checks that
// pages are served while a group is replaced, and that each figure is measured.
func TestSoak(t *testing.T) {
	t.Parallel()
	result, err := soak.Run(testContext(t), soak.Options{
		Brokers: shared.Bootstrap(), Duration: 4 * time.Second, Interval: time.Second, Groups: 2, Log: slog.New(slog.DiscardHandler),
	})
	must(t, err)
	if result.Replaced == 0 || result.Pages == 0 || len(result.Samples) == 0 {
		t.Fatalf("the soak did too little: %+v", result)
	}
	if s := result.Samples[0]; min(s.Resident, s.Heap, s.Goroutines, s.Files) <= 0 {
		t.Errorf("a figure was not measured: %+v", s)
	}
}
