// Package summary sums up clusters, teams, groups, costs and incidents, as counts and as
// the sentence at the top of each page. The pages, the overview and the API share it, so
// that they agree.
package summary

import (
	"fmt"
	"strings"
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/web/internal/format"
)

// Answer is the sentence at the top of a page, with its status and detail.
type Answer struct {
	Status format.Status
	Text   string // a headline, with no full stop
	Detail string // whole sentences
}

// Headline is an Answer for a tile of the overview.
type Headline struct {
	Answer
	Brief string // two or three words, shown in large type
}

// Groups says how many groups need attention.
func Groups(c *insight.Cluster) Answer {
	var troubled, unknown, healthy, idle, noticed, unjudged int
	worst := format.Good
	for i := range c.Groups {
		g := &c.Groups[i]
		switch {
		case g.Severity.NeedsAttention():
			troubled++
			worst = max(worst, format.DiagnosisStatus(&g.Diagnosis))
		case g.Verdict == insight.Unknown && g.Kind.Has(cluster.Offsets):
			unknown++
		case g.Verdict == insight.Healthy:
			healthy++
		case g.Verdict == insight.Idle:
			idle++
		case !g.Kind.Has(cluster.Offsets):
			unjudged++
		default:
			noticed++
		}
	}
	total := len(c.Groups)
	detail := joinCounts(labelledCount{healthy, "healthy"}, labelledCount{idle, "idle"}, labelledCount{noticed, "with a notice"}, labelledCount{unknown, "unknown"}, labelledCount{unjudged, "of a type that gets no verdict"})
	switch {
	case total == 0:
		return Answer{format.Unknown, "No consumer groups found", "A group appears here once a consumer joins or commits. The Data sources page says whether Rackpulse is allowed to list groups."}
	case troubled > 0:
		return Answer{worst, format.Part(troubled, total, "group", "needs", "need") + " attention", detail}
	case len(c.Findings) > 0:
		worst := &c.Findings[0] // for example, a broker that is down, whose groups have no verdict
		return Answer{format.SeverityStatus(worst.Severity), format.FindingTitle(worst), "Groups: " + detail}
	case unknown > 0:
		return Answer{format.Unknown, format.Part(unknown, total, "group", "has", "have") + " no verdict yet", detail}
	}
	return Answer{format.Good, "No group needs attention", detail}
}

// Group gives a group's diagnosis.
func Group(g *insight.Group, now time.Time) Answer {
	a := Answer{Status: format.GroupStatus(g), Text: format.Name(g.Name), Detail: g.Summary}
	if g.Severity > insight.None && !g.Since.IsZero() {
		a.Detail += " Since " + format.ShortTime(g.Since, now) + "."
	}
	return a
}

// Triage says how many findings are open.
func Triage(c *insight.Cluster) Answer {
	if n := len(c.Findings); c.At.IsZero() && n > 0 {
		text := human.Count(n, "finding") + format.Verb(n, " was", " were") + " open when Rackpulse stopped"
		return Answer{format.SeverityStatus(c.Findings[0].Severity), text, "Nothing has been collected since it started again, so no recovery has been seen."}
	}
	if c.At.IsZero() {
		return Answer{format.Unknown, "Open findings are not known yet", "Nothing has been collected since Rackpulse started."}
	}
	if len(c.Findings) == 0 {
		a := Groups(c)
		if a.Status == format.Good {
			return Answer{format.Good, "No finding is open", "A finding opens here as soon as a group needs attention."}
		}
		return Answer{a.Status, "No finding is open", a.Text + "."}
	}
	var critical int
	affected := map[string]bool{}
	for i := range c.Findings {
		if c.Findings[i].Severity == insight.Critical {
			critical++
		}
		for _, name := range c.Findings[i].Groups {
			affected[name] = true
		}
	}
	open := len(c.Findings)
	return Answer{
		Status: format.SeverityStatus(c.Findings[0].Severity),
		Text:   human.Count(open, "finding") + format.Verb(open, " is", " are") + " open",
		Detail: joinCounts(labelledCount{critical, "critical"}, labelledCount{open - critical, format.Verb(open-critical, "warning", "warnings")}) +
			fmt.Sprintf(" %s affected.", human.Count(len(affected), "group")),
	}
}

type labelledCount struct {
	n    int
	what string
}

// joinCounts lists the counts that are not zero: "3 healthy, 1 unknown."
func joinCounts(parts ...labelledCount) string {
	var words []string
	for _, p := range parts {
		if p.n > 0 {
			words = append(words, format.Int(p.n)+" "+p.what)
		}
	}
	return format.Sentence(strings.Join(words, ", "))
}
