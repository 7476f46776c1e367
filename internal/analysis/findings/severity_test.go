package findings_test

import (
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/findings"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

func TestMaxBehindAppliesToGroupsThatShouldBeReading(t *testing.T) {
	for name, test := range map[string]struct {
		verdict insight.Verdict
		members int
		want    insight.Verdict
	}{
		"a lagging group":           {insight.Lagging, 2, insight.OverLimit},
		"a lagging Flink job":       {insight.Lagging, 0, insight.OverLimit},
		"a Flink job that is slow":  {insight.FallingBehind, 0, insight.OverLimit},
		"a paused connector":        {insight.Paused, 2, insight.OverLimit},
		"a stopped connector":       {insight.Paused, 0, insight.Paused},
		"a group that is abandoned": {insight.NoMembers, 0, insight.NoMembers},
	} {
		t.Run(name, func(t *testing.T) {
			c := &insight.Cluster{At: time.Unix(1e9, 0), Groups: []insight.Group{{Name: "billing", MemberCount: cluster.Some(test.members)}}}
			g := &c.Groups[0]
			g.Verdict, g.Severity = test.verdict, insight.Notice
			g.Behind = cluster.Infer(10*time.Minute, cluster.Exact, "")

			new(findings.Tracker).Observe(c, findings.Input{Override: func(string) insight.Override { return insight.Override{MaxBehind: time.Minute} }})

			critical := len(c.Findings) == 1 && c.Findings[0].Severity == insight.Critical
			if g.Verdict != test.want || critical != (test.want == insight.OverLimit) {
				t.Errorf("the group is %s, want %s; its findings are %+v", g.Verdict, test.want, c.Findings)
			}
		})
	}
}
