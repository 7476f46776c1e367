// Package summary writes the sentence at the top of each page. The overview shows
// the same sentences, so the two never disagree.
package summary

import (
	"fmt"
	"strings"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/web/internal/format"
)

// Answer is a page's reply to its question.
type Answer struct {
	Status format.Status
	Text   string // a headline, with no full stop
	Detail string // whole sentences
}

// Headline is an answer to one of the overview's four questions.
type Headline struct {
	Answer
	Brief string // two or three words, to be read across a room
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
			worst = max(worst, format.StatusOf(&g.Diagnosis))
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
	detail := tally(part{healthy, "healthy"}, part{idle, "idle"}, part{noticed, "with a notice"}, part{unknown, "unknown"}, part{unjudged, "of a type that is not judged"})
	switch {
	case total == 0:
		return Answer{format.Unknown, "No consumer groups to be seen", "They appear here once they join or commit. Data sources says whether these credentials may list them."}
	case troubled > 0:
		return Answer{worst, format.Part(troubled, total, "group", "needs", "need") + " attention", detail}
	case len(c.Findings) > 0:
		worst := &c.Findings[0] // a broker, say, whose groups cannot be judged
		return Answer{format.SeverityStatus(worst.Severity), format.Headline(worst), "Groups: " + detail}
	case unknown > 0:
		return Answer{format.Unknown, format.Part(unknown, total, "group", "has", "have") + " no verdict yet", detail}
	}
	return Answer{format.Good, "No group needs attention", detail}
}

// Triage says how many findings are open.
func Triage(c *insight.Cluster) Answer {
	if c.At.IsZero() {
		return Answer{format.Unknown, "Open findings are not known yet", "Nothing has been collected since Rackpulse started."}
	}
	if len(c.Findings) == 0 {
		a := Groups(c)
		if a.Status == format.Good {
			return Answer{format.Good, "Nothing is open", "A finding opens here as soon as a group needs attention."}
		}
		return Answer{a.Status, "Nothing is open", a.Text + "."}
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
		Detail: tally(part{critical, "critical"}, part{open - critical, "less urgent"}) +
			fmt.Sprintf(" %s affected.", human.Count(len(affected), "group")),
	}
}

type part struct {
	n    int
	what string
}

// tally lists the parts that are not empty: "3 healthy, 1 unknown."
func tally(parts ...part) string {
	var words []string
	for _, p := range parts {
		if p.n > 0 {
			words = append(words, format.Int(p.n)+" "+p.what)
		}
	}
	return format.Sentence(strings.Join(words, ", "))
}
