package alert

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"time"

	"github.com/rackpulse/rackpulse/internal/clientlib"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/link"
)

// These limits keep a Content within what every service accepts.
const (
	maxNameLength, maxSentenceLength = 255, 500
	maxFacts, maxAdvice              = 6, 3
)

func shortName(text string) string     { return human.Short(text, maxNameLength) }
func shortSentence(text string) string { return human.Short(text, maxSentenceLength) }

// PagePath returns the path of a cluster's Alerts page.
func PagePath(cluster string) string { return link.Cluster(cluster) + "/alerts" }

func findingContent(c *insight.Cluster, f *insight.Finding) Content {
	content := Content{
		Cluster: c.Name, Title: shortName(f.Title), Kind: cmp.Or(string(f.Verdict), string(f.Cause)), Cause: f.Cause,
		Severity: f.Severity, Since: f.Since, Summary: shortSentence(f.Summary),
		Teams: c.TeamsOfFinding(f), Path: link.Finding(c.Name, f.ID), FindingID: f.ID, Continues: f.Continues,
	}
	facts := f.AllFacts()
	for _, fact := range facts[:min(len(facts), maxFacts)] {
		content.Facts = append(content.Facts, Fact{shortSentence(fact.Text), fact.Evidence})
	}
	for _, advice := range f.Advice[:min(len(f.Advice), maxAdvice)] {
		text := advice.Text
		for _, setting := range advice.Settings {
			text += " " + clientlib.Line(setting)
		}
		text = shortSentence(text)
		if whole := text + " Run: " + advice.Command; advice.Command != "" && shortSentence(whole) == whole { // half a command is not safe to paste
			text = whole
		}
		content.Advice = append(content.Advice, text)
	}
	for _, group := range f.Groups {
		content.Groups = append(content.Groups, shortName(group))
	}
	return content
}

func lostSightContent(c *insight.Cluster, reason string, now time.Time) Content {
	content := Content{
		Cluster: c.Name, Title: "Cluster " + c.Name, Kind: LostSight, Severity: insight.Critical, Since: now,
		Summary: "Rackpulse cannot read the cluster. Until it can, no other alert about the cluster fires or resolves.",
		Facts:   []Fact{{"Reading the cluster takes too long, or has hung.", cluster.Measured}},
		Advice:  []string{"Check the brokers and the network to them. Run rackpulse doctor to find the cause."},
		Path:    link.Cluster(c.Name) + "?" + rangeQuery(now),
	}
	if c.Outage != nil {
		content.Since, content.Facts[0].Text = c.Outage.Since, shortSentence(c.Outage.Cause)
	} else if !c.Stale(now) {
		content.Facts[0].Text = shortSentence(reason)
	}
	return content
}

func storeFailingContent(c *insight.Cluster, now time.Time) Content {
	return Content{
		Cluster: c.Name, Title: "Rackpulse's database", Kind: StoreFailing, Severity: insight.Warning, Since: now,
		Summary: shortSentence("History may be lost, but live pages and alerts still work. The error: " + c.StoreFailure),
		Advice:  []string{"Fix what the error names, such as a full or unresponsive disk. Rackpulse resumes without a restart."},
		Path:    link.Cluster(c.Name),
	}
}

// rangeQuery returns the URL query for the 45 minutes before t and the 15 after.
func rangeQuery(t time.Time) string {
	t = t.UTC()
	return "from=" + t.Add(-45*time.Minute).Format(time.RFC3339) + "&to=" + t.Add(15*time.Minute).Format(time.RFC3339)
}

func digest(parts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return hex.EncodeToString(sum[:8])
}
