// Package answer writes the sentence at the top of each page. The overview shows
// the same sentences, so the two never disagree.
package answer

import (
	"fmt"
	"strings"

	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/web/internal/spell"
	"github.com/rackpulse/rackpulse/web/internal/tone"
)

// Answer is a page's reply to its question.
type Answer struct {
	Tone   tone.Tone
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
	worst := tone.Good
	for i := range c.Groups {
		g := &c.Groups[i]
		switch {
		case g.Severity.NeedsAttention():
			troubled++
			worst = max(worst, tone.Of(&g.Diagnosis))
		case g.Verdict == insight.Unknown && g.Consumes:
			unknown++
		case g.Verdict == insight.Healthy:
			healthy++
		case g.Verdict == insight.Idle:
			idle++
		case !g.Consumes:
			unjudged++
		default:
			noticed++
		}
	}
	total := len(c.Groups)
	detail := tally(part{healthy, "healthy"}, part{idle, "idle"}, part{noticed, "with a notice"}, part{unknown, "unknown"}, part{unjudged, "of a type that is not judged"})
	switch {
	case total == 0:
		return Answer{tone.Unknown, "No consumer groups to be seen", "They appear here once they join or commit. Data sources says whether these credentials may list them."}
	case troubled > 0:
		return Answer{worst, spell.Part(troubled, total, "group", "needs", "need") + " attention", detail}
	case len(c.Findings) > 0:
		worst := &c.Findings[0] // a broker, say, whose groups cannot be judged
		return Answer{tone.OfSeverity(worst.Severity), spell.Headline(worst), "Groups: " + detail}
	case unknown > 0:
		return Answer{tone.Unknown, spell.Part(unknown, total, "group", "has", "have") + " no verdict yet", detail}
	}
	return Answer{tone.Good, "No group needs attention", detail}
}

// Triage says how many findings are open.
func Triage(c *insight.Cluster) Answer {
	if c.At.IsZero() {
		return Answer{tone.Unknown, "Open findings are not known yet", "Nothing has been collected since Rackpulse started."}
	}
	if len(c.Findings) == 0 {
		a := Groups(c)
		if a.Tone == tone.Good {
			return Answer{tone.Good, "Nothing is open", "A finding opens here as soon as a group needs attention."}
		}
		return Answer{a.Tone, "Nothing is open", a.Text + "."}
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
		Tone: tone.OfSeverity(c.Findings[0].Severity),
		Text: human.Count(open, "finding") + spell.Verb(open, " is", " are") + " open",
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
			words = append(words, spell.Int(p.n)+" "+p.what)
		}
	}
	return spell.Sentence(strings.Join(words, ", "))
}
