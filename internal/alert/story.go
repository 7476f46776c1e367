package alert

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/attribution"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/link"
)

// These keep a story within the limits of every service.
const (
	longestName, longestSentence = 255, 500
	mostFacts, mostAdvice        = 6, 3
)

func name(text string) string     { return human.Short(text, longestName) }
func sentence(text string) string { return human.Short(text, longestSentence) }

// PagePath returns the path of a cluster's alerts.
func PagePath(cluster string) string { return link.Cluster(cluster) + "/alerts" }

func findingStory(c *insight.Cluster, f *insight.Finding) Content {
	s := Content{
		Cluster: c.Name, Title: name(f.Title), Kind: cmp.Or(string(f.Verdict), string(f.Cause)), Cause: f.Cause,
		Severity: f.Severity, Since: f.Since, Summary: sentence(f.Summary),
		Path: link.Finding(c.Name, f.ID), FindingID: f.ID,
	}
	for _, fact := range f.Facts[:min(len(f.Facts), mostFacts)] {
		s.Facts = append(s.Facts, Fact{sentence(fact.Text), fact.Evidence})
	}
	for _, advice := range f.Advice[:min(len(f.Advice), mostAdvice)] {
		text := advice.Text
		for _, setting := range advice.Settings {
			text += " " + setting.Name + "=" + setting.Value
		}
		s.Advice = append(s.Advice, sentence(text))
	}
	for _, group := range f.Groups {
		owner := attribution.Unattributed
		if g := c.Group(group); g != nil {
			owner = cmp.Or(g.Team, owner)
		}
		s.Groups, s.Teams = append(s.Groups, name(group)), append(s.Teams, owner)
	}
	slices.Sort(s.Teams)
	s.Teams = slices.Compact(s.Teams)
	return s
}

// limitStory adds a broken limit to the group's finding, or to its verdict if f is nil.
func limitStory(c *insight.Cluster, g *insight.Group, f *insight.Finding, limit time.Duration) Content {
	over := fmt.Sprintf("The group is %s behind, over its limit of %s.", human.Duration(g.Behind.Value), human.Duration(limit))
	if f != nil {
		s := findingStory(c, f)
		s.Severity, s.Summary = insight.Critical, s.Summary+" "+over
		return s
	}
	s := findingStory(c, &insight.Finding{Cause: insight.GroupCause, Title: g.Name, Diagnosis: g.Diagnosis, Groups: []string{g.Name}})
	s.Facts = slices.Insert(s.Facts, 0, Fact{s.Summary, cluster.Inferred})
	s.Kind, s.Severity, s.Since, s.Summary = OverLimit, insight.Critical, c.At, over
	s.Path = link.Group(c.Name, g.Name) + "&" + around(c.At)
	return s
}

func lostSightStory(c *insight.Cluster, blind string, now time.Time) Content {
	s := Content{
		Cluster: c.Name, Title: "Cluster " + c.Name, Kind: LostSight, Severity: insight.Critical, Since: now,
		Summary: "Rackpulse cannot read the cluster, so new trouble goes unseen. Open alerts stay open.",
		Facts:   []Fact{{"No collection has finished in time.", cluster.Measured}},
		Advice:  []string{"Check the brokers and the network to them. rackpulse doctor names the cause."},
		Path:    link.Cluster(c.Name) + "?" + around(now),
	}
	if c.Outage != nil {
		s.Since, s.Facts[0].Text = c.Outage.Since, sentence(c.Outage.Cause)
	} else if !c.Stale(now) {
		s.Facts[0].Text = sentence(blind)
	}
	return s
}

// around returns the query of a time range that shows a moment and what led to it.
func around(t time.Time) string {
	t = t.UTC()
	return "from=" + t.Add(-45*time.Minute).Format(time.RFC3339) + "&to=" + t.Add(15*time.Minute).Format(time.RFC3339)
}

func digest(parts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return hex.EncodeToString(sum[:8])
}
