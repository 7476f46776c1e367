package analysis_test

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/testkit"
)

var updateRecordings = flag.Bool("update", false, "rewrite the scenarios' recorded diagnoses")

// recording lists each change of a group's primary diagnosis during a scenario.
// It shows what a change to the rules does beyond the scenario's own checks.
type recording struct {
	text   strings.Builder
	latest map[string]string // by group
}

func (r *recording) begin(title string) {
	fmt.Fprintln(&r.text, title)
	r.latest = map[string]string{}
}

func (r *recording) add(c *insight.Cluster) {
	for i := range c.Groups {
		g := &c.Groups[i]
		line := fmt.Sprintf("%s %s %s since=%s", g.Name, g.Verdict, g.Severity, g.Since.Format(time.TimeOnly))
		if g.Member != "" {
			line += " member=" + g.Member
		}
		if g.Partition.Known {
			line += " partition=" + g.Partition.Value.Label()
		}
		if g.Offset.Known {
			line += fmt.Sprint(" offset=", g.Offset.Value)
		}
		if line != r.latest[g.Name] {
			r.latest[g.Name] = line
			fmt.Fprintf(&r.text, "  %s %s\n", c.At.Format(time.TimeOnly), line)
		}
	}
}

// compare checks the recording against file, unless -run chose only some scenarios.
func (r *recording) compare(t *testing.T, file string) {
	if strings.Count(flag.Lookup("test.run").Value.String(), "/") > 1 {
		return
	}
	if *updateRecordings {
		testkit.Must(t, os.WriteFile(file, []byte(r.text.String()), 0o644))
	}
	want, err := os.ReadFile(file)
	testkit.Must(t, err)
	if diff := cmp.Diff(string(want), r.text.String()); diff != "" {
		t.Errorf("the diagnoses differ from %s; if that is intended, run the test with -update (-recorded +now):\n%s", file, diff)
	}
}
