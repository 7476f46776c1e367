package analysis_test

import (
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rackpulse/rackpulse/internal/analysis"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/testkit"
)

// The files in testdata/format-4 were written by the release of that format, at
// the end of its scenario. Never write them again.
func TestAReleasedCheckpointGoesOnCounting(t *testing.T) {
	read := func(name string) []byte {
		data, err := os.ReadFile("testdata/format-4/" + name)
		testkit.Must(t, err)
		return data
	}
	r := runner{t: t, sim: newSim(), diagnoses: &recording{latest: map[string]string{}}}
	for _, r.line = range readScenarios(t, "testdata/format-4/before.scenario")[0].lines {
		r.do()
	}
	upgraded, err := analysis.Restore(read("ledger"), read("memory"), r.latest.Findings)
	testkit.Must(t, err)

	var counted int64
	for step := range 30 {
		for range 10 {
			r.second()
		}
		snap := r.snapshot()
		want, got := r.state.Step(snap, r.settings), upgraded.Step(snap, r.settings)
		if diff := cmp.Diff(want.Traffic, got.Traffic); diff != "" {
			t.Fatalf("step %d: traffic (-never restarted +upgraded):\n%s", step, diff)
		}
		for _, traffic := range got.Traffic {
			counted += traffic.Bytes
		}
		if stopped := got.Group("stopped"); stopped.Verdict != insight.NoMembers || !stopped.Severity.NeedsAttention() {
			t.Fatalf("step %d: the stopped group reads as abandoned: %s", step, allText(stopped.Diagnosis))
		}
		if len(got.Ended) > 0 || len(got.Findings) != len(r.latest.Findings) {
			t.Fatalf("step %d: the findings changed: %d ended, %d open", step, len(got.Ended), len(got.Findings))
		}
	}
	if counted == 0 {
		t.Error("no traffic was counted")
	}
}
