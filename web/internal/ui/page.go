package ui

import (
	"strings"
	"time"

	"github.com/a-h/templ"

	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/web/internal/query"
	"github.com/rackpulse/rackpulse/web/internal/summary"
)

// Page is what a handler returns.
type Page struct {
	Section Section
	Subject string // the group, topic or finding, on a page about one
	Answer  summary.Answer
	Ranged  bool            // the page follows the time range, and offers to change it
	Still   bool            // it is not refreshed, as it holds what a form was given
	Status  int             // 200 if zero
	Actions templ.Component // beside the answer; may be nil
	Body    templ.Component // may be nil
}

// Frame is a page with all that surrounds it.
type Frame struct {
	Page
	*Scope
	Clusters   []*insight.Cluster
	Demo       bool
	HasReports bool
	Version    string
}

// offers reports whether a section has a place in the navigation.
func (f Frame) offers(section Section) bool {
	return (section != Teams || len(f.Whole.Teams) > 0) && (section != Reports || f.HasReports)
}

// outdated reports whether there are figures, and they are stale.
func (f Frame) outdated() bool { return f.Stale() && !f.Cluster.At.IsZero() }

func (f Frame) title() string {
	var parts []string
	if f.outdated() {
		parts = append(parts, "Stale")
	}
	switch {
	case f.Subject != "":
		parts = append(parts, human.Text(f.Subject))
	case f.Section.Title != "":
		parts = append(parts, f.Section.Title)
	}
	if f.Team != "" {
		parts = append(parts, human.Text(f.Team))
	}
	if f.Cluster != nil {
		parts = append(parts, f.Cluster.Name)
	}
	return strings.Join(append(parts, "Rackpulse"), " · ")
}

// switchTeam links to this page for another team. A page about one thing looks
// the same to every team, so from there it leads to the list.
func (f Frame) switchTeam(name string) string {
	switch {
	case f.Section == Teams && name != "":
		return f.TeamLink(name)
	case f.Subject == "":
		return query.With(f.URL, "team", name, "page", "")
	}
	other := *f.Scope
	other.Team = name
	return other.SectionLink(f.Section)
}

// refresh is how often the script fetches the page again. Zero is never.
func (f Frame) refresh() time.Duration {
	const quickest, slowest = 2 * time.Second, 30 * time.Second
	switch {
	case f.Still:
		return 0
	case f.Cluster == nil:
		return slowest / 3
	case f.Cluster.At.IsZero():
		return quickest
	}
	return min(max(f.Cluster.Interval, quickest), slowest)
}
