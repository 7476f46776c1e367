package analysis_test

import (
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/rackpulse/rackpulse/internal/analysis"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/testkit"
)

// The files in testdata/format-4 were written by the release of that format, at the end
// of their scenario. Never write them again. After a minute of downtime, the upgraded
// state must count the same bytes and keep the same findings as one that only restarted.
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
	open := map[insight.Verdict]bool{}
	for _, f := range r.latest.Findings {
		open[f.Verdict] = true
	}
	if len(open) != 7 {
		t.Fatalf("the scenario should end with findings of seven verdicts, not %v", open)
	}
	upgraded, err := analysis.Restore(read("ledger"), read("memory"), r.latest.Findings)
	testkit.Must(t, err)
	for range 50 {
		r.second()
	}
	r.restart()

	diagnoses := func(c *insight.Cluster) (lines []string) {
		for _, g := range c.Groups {
			sameFinding := slices.ContainsFunc(r.latest.Findings, func(f insight.Finding) bool { return f.ID == g.FindingID })
			// That checkpoint lacks how far behind a group was at first, so a finding may end later.
			sameFinding = sameFinding && g.Severity.NeedsAttention()
			lines = append(lines, fmt.Sprintln(g.Name, g.Verdict, g.Severity, g.Since.Format(time.TimeOnly), sameFinding))
		}
		return lines
	}
	var counted int64
	for step := range 60 {
		for range 10 {
			r.second()
		}
		snap := r.snapshot()
		want, got := r.state.Step(snap, r.settings), upgraded.Step(snap, r.settings)
		if diff := cmp.Diff(want.Traffic, got.Traffic) + cmp.Diff(diagnoses(want), diagnoses(got)); diff != "" {
			t.Fatalf("step %d (-restarted +upgraded):\n%s", step, diff)
		}
		for _, traffic := range got.Traffic {
			counted += traffic.Bytes
		}
	}
	if counted == 0 {
		t.Error("no traffic was counted")
	}
}
