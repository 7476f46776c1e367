//go:build lab && linux

package bench

import (
	"log/slog"
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/lab/internal/synthetic"
)

// These tests run small benchmarks, and check that every figure is measured. They
// check no timings.

var quiet = slog.New(slog.DiscardHandler)

func TestUsualShape(t *testing.T) {
	t.Parallel()
	result, err := Run(t.Context(), Options{
		Groups: 6, Interval: 300 * time.Millisecond, Cycles: 2, HistoryGroups: 4, Pods: 250, Readers: 2, Loads: 1, Log: quiet,
	})
	if err != nil {
		t.Fatal(err)
	}
	report, _ := Report([]Result{result}, nil)
	t.Log(report)

	cycles, history := result.Cycles, result.History
	if cycles.Floor.MaxRequests != 20 {
		t.Errorf("the floor made %d requests, want 20", cycles.Floor.MaxRequests)
	}
	expectMeasured(t, map[string]int64{
		"CPU of the floor": int64(cycles.Floor.CPU), "CPU of a cycle": int64(cycles.Core.CPU), "CPU of sealing": int64(cycles.Seal),
		"requests": cycles.AllFeatures.MaxRequests, "memory": cycles.Hour.PeakMemory, "memory with pods": result.Kubernetes.With.PeakMemory,
		"samples": history.Samples, "detail": history.DetailBytes, "rollups": history.RollupBytes, "cost": history.CostBytes,
		"restart": int64(history.Restart), "chart": int64(history.Chart), "week": int64(history.Week), "pages": int64(len(history.Pages)),
	})
	if history.DetailBytes > history.Samples {
		t.Errorf("%d samples take %d bytes, which is over a byte each", history.Samples, history.DetailBytes)
	}
	if statuses := result.Pushes.Statuses; statuses[413] == 0 || statuses[200] > 0 {
		t.Errorf("pushes of a million points got %v, want 413", statuses)
	}
}

func TestOtherShape(t *testing.T) {
	t.Parallel()
	result, err := RunShape(t.Context(), Shape{
		Interval: 500 * time.Millisecond, Groups: 3, enabled: features{offsetsTopic: true},
		Cluster: synthetic.Shape{Brokers: 16, Topics: 4, Partitions: 5, Reads: 4, Members: 3, BusyEvery: 1, Abandoned: 9},
	}, 2, quiet)
	if err != nil {
		t.Fatal(err)
	}
	report, _ := Report(nil, []ShapeResult{result})
	t.Log(report)
	expectMeasured(t, map[string]int64{
		"CPU of the floor": int64(result.Floor.CPU), "CPU of a cycle": int64(result.Rackpulse.CPU), "CPU of the live groups": int64(result.LiveOnly.CPU),
		"memory": result.Rackpulse.PeakMemory, "time between cycles": int64(result.Rackpulse.Longest),
	})
}

func expectMeasured(t *testing.T, figures map[string]int64) {
	t.Helper()
	for name, figure := range figures {
		if figure <= 0 {
			t.Errorf("%s: measured %d", name, figure)
		}
	}
}
