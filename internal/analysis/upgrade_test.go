package analysis_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/rackpulse/rackpulse/internal/analysis"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/testkit"
)

var newCheckpoint = flag.String("checkpoint", "", "write today's checkpoint into this new `directory`")

// The files in each testdata/format-N were written by the release of that format, at the end
// of before-upgrade.txt. Never write them again. After a minute of downtime, the upgraded
// state must count the same bytes and keep the same findings as one that only restarted.
func TestAReleasedCheckpointGoesOnCounting(t *testing.T) {
	if *newCheckpoint != "" {
		writeCheckpoint(t, runUntilUpgrade(t).state, *newCheckpoint)
	}
	dirs, _ := filepath.Glob("testdata/format-*")
	if len(dirs) == 0 {
		t.Fatal("no checkpoint was found")
	}
	for _, dir := range dirs {
		t.Run(filepath.Base(dir), func(t *testing.T) { checkUpgrade(t, dir) })
	}
}

func runUntilUpgrade(t *testing.T) *runner {
	r := &runner{t: t, sim: newSim(), diagnoses: &recording{latest: map[string]string{}}}
	for _, r.line = range readScenarios(t, "testdata/before-upgrade.txt")[0].lines {
		r.do()
	}
	open := map[insight.Verdict]bool{}
	for _, f := range r.latest.Findings {
		open[f.Verdict] = true
	}
	if len(open) != 7 {
		t.Fatalf("the scenario should end with findings of seven verdicts, not %v", open)
	}
	return r
}

func writeCheckpoint(t *testing.T, state *analysis.State, dir string) {
	testkit.Must(t, os.Mkdir(dir, 0o755))
	write := func(name string, encode func() ([]byte, error)) {
		data, err := encode()
		testkit.Must(t, err)
		testkit.Must(t, os.WriteFile(filepath.Join(dir, name), data, 0o644))
	}
	write("base", state.Base)
	write("ledger", state.Ledger)
	write("memory", state.Memory)
}

func checkUpgrade(t *testing.T, dir string) {
	read := func(name string) []byte {
		data, err := os.ReadFile(filepath.Join(dir, name))
		if name != "base" { // format 4 has none
			testkit.Must(t, err)
		}
		return data
	}
	r := runUntilUpgrade(t)
	upgraded, err := analysis.Restore(read("base"), read("ledger"), read("memory"), r.latest.Findings)
	testkit.Must(t, err)
	for range 50 {
		r.second()
	}
	r.restart()

	diagnoses := func(c *insight.Cluster) (lines []string) {
		for _, g := range c.Groups {
			sameFinding := slices.ContainsFunc(r.latest.Findings, func(f insight.Finding) bool { return f.ID == g.FindingID })
			// Format 4 lacks how far behind a group was at first, so a finding may end later.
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
