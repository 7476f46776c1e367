// Package alerttest builds the groups and clusters that alert tests use as input.
package alerttest

import (
	"cmp"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// Group returns a group of the team Payments. It has one member, unless the verdict is NoMembers.
func Group(name string, verdict insight.Verdict, severity insight.Severity, behind time.Duration) insight.Group {
	g := insight.Group{
		Name: name, Team: "Payments", Kind: cluster.KindClassic, MemberCount: cluster.Some(1),
		Lag: insight.Lag{Behind: cluster.Measure(behind, "offsets")},
		Diagnosis: insight.Diagnosis{
			Verdict: verdict, Severity: severity, Summary: "The group " + name + " is " + string(verdict) + ".",
			Facts:  []insight.Fact{{Text: name + " has a backlog.", Evidence: cluster.Measured}},
			Advice: []insight.Advice{{Text: "Take a thread dump.", Settings: []insight.Setting{{Name: "max.poll.records", Value: "100"}}}},
		},
	}
	if verdict == insight.NoMembers {
		g.MemberCount = cluster.Some(0)
	}
	return g
}

// Stalled returns a stalled group of critical severity.
func Stalled(name string) insight.Group {
	return Group(name, insight.Stalled, insight.Critical, 6*time.Minute)
}

// Well returns groups as they are once they have recovered.
func Well(groups ...insight.Group) (well []insight.Group) {
	for i := range groups {
		well = append(well, Group(groups[i].Name, insight.Healthy, insight.None, 0))
	}
	return well
}

// Cluster returns "prod", with a finding "f1" for each group that needs attention.
func Cluster(at time.Time, groups ...insight.Group) *insight.Cluster {
	c := &insight.Cluster{Name: "prod", At: at, Interval: 10 * time.Second, Groups: slices.Clone(groups)}
	slices.SortFunc(c.Groups, func(a, b insight.Group) int { return cmp.Compare(a.Name, b.Name) })
	for i := range c.Groups {
		if g := &c.Groups[i]; g.Severity.NeedsAttention() && g.FindingID == "" {
			g.FindingID, g.Since = "f1", cmp.Or(g.Since, at)
			c.Findings = append(c.Findings, insight.Finding{
				ID: g.FindingID, Cause: insight.GroupCause, Title: g.Name, Diagnosis: g.Diagnosis, Opened: at, Groups: []string{g.Name},
				Latest: insight.Symptom{Verdict: g.Verdict, Severity: g.Severity, Since: g.Since, Summary: g.Summary}, Behind: g.Behind,
			})
		}
	}
	return c
}
