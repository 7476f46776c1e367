package summary

import (
	"slices"

	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/web/internal/format"
)

// PastPart is what is stored of a cluster, a team or a service over a past range.
type PastPart struct {
	Range    history.Range     // in the user's time zone
	Findings []insight.Finding // those that overlap the range, worst first
	Groups   []*PastGroup
	// Unread names the groups whose history was not read, because there are too many.
	Unread []string
}

// Answer says how many groups needed attention.
func (p *PastPart) Answer() Answer {
	var troubled, partly, judged int
	worst := format.Warning
	for _, g := range p.Groups {
		period := g.Worst()
		if period.Verdict != insight.Unknown {
			judged++
		}
		if period.Severity.NeedsAttention() {
			troubled, worst = troubled+1, max(worst, format.SeverityStatus(period.Severity))
		} else if g.Unjudged() > 0 {
			partly++
		}
	}
	inFinding := map[string]bool{}
	for i := range p.Findings {
		for _, name := range p.Findings[i].Groups {
			inFinding[name] = true
		}
	}
	troubled += len(slices.DeleteFunc(slices.Clone(p.Unread), func(name string) bool { return !inFinding[name] }))

	a := Answer{Status: format.Good, Text: "No group needed attention"}
	if partly > 0 {
		a.Detail = human.Count(partly, "group") + format.Verb(partly, " has", " have") + " no verdict stored for some or all of that time."
	}
	switch n := len(p.Findings); {
	case troubled > 0:
		a.Status, a.Text = worst, human.Count(troubled, "group")+" needed attention"
	case n > 0:
		a.Status, a.Text = format.SeverityStatus(p.Findings[0].Severity), human.Count(n, "finding")+format.Verb(n, " was", " were")+" open"
	case judged == 0:
		a = Answer{format.Unknown, "No verdict is stored", whyNotStored}
	case partly > 0:
		a.Status, a.Text = format.Unknown, "No group was seen to need attention"
	case len(p.Unread) > 0:
		a.Status, a.Text = format.Plain, "No finding was open"
	}
	a.Text += " from " + format.TimeRange(p.Range, p.Range.To.Location())
	return a
}
