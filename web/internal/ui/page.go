package ui

import (
	"context"
	"strings"
	"time"

	"github.com/a-h/templ"

	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/link"
	"github.com/rackpulse/rackpulse/web/internal/query"
	"github.com/rackpulse/rackpulse/web/internal/summary"
	"github.com/rackpulse/rackpulse/web/internal/table"
)

// Page is what a handler returns.
type Page struct {
	Section  Section
	Subject  string // the group, topic or finding, on a page about one
	Answer   summary.Answer
	HasRange bool // the page follows the time range, and offers to change it
	OwnRange bool // with HasRange: its subject sets the default range, so it offers no presets
	Past     bool // it shows a past range, and nothing of the present
	// Present names the parts that show the present even with a past range, for a banner.
	Present   string
	NoRefresh bool            // a refresh would wipe the form or its result
	Status    int             // 200 if zero
	Actions   templ.Component // beside the answer; may be nil
	Body      templ.Component // may be nil
}

type downloadKey struct{}

// RenderBody replaces the body with its HTML. A body builds its tables as it renders, so
// handlers need no code for a table's bad parameter, which is the error, or for downloads:
// download is the table that the URL asks for as CSV, or nil.
func (p *Page) RenderBody(ctx context.Context) (download *table.Table, err error) {
	if p.Body == nil {
		return nil, nil
	}
	html, err := templ.ToGoHTML(context.WithValue(ctx, downloadKey{}, &download), p.Body)
	p.Body = templ.Raw(html)
	return download, err
}

func recordDownload(ctx context.Context, t *table.Table) {
	if found, ok := ctx.Value(downloadKey{}).(**table.Table); ok && t.CSV != nil {
		*found = t
	}
}

// Frame is a page with the data of its sidebar, top bar and footer.
type Frame struct {
	Page
	*Scope
	Clusters   []*insight.Cluster
	Demo       bool
	HasReports bool
	Version    string
}

// inNavigation reports whether the sidebar links to a section.
func (f Frame) inNavigation(section Section) bool {
	return (section != Teams || f.HasTeams()) && (section != Reports || f.HasReports)
}

// showsStale reports whether there are figures, and they are stale.
func (f Frame) showsStale() bool { return !f.Past && f.Stale() && !f.Cluster.At.IsZero() }

func (f Frame) title() string {
	var parts []string
	if f.showsStale() {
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

// switchTeam links to this page for another team. A page about one group or topic is the
// same for every team, so from there it links to the section's list.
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

// switchCluster links to this section of another cluster.
func (f Frame) switchCluster(c *insight.Cluster) string {
	if f.Section == Search {
		return withQuery(f.OfCluster(c).SectionLink(Search), param("q", f.URL.Query().Get("q")))
	}
	return f.OfCluster(c).SectionLink(f.Section)
}

// searchPath is where the search box submits.
func (f Frame) searchPath() string {
	if f.Cluster == nil {
		return f.Link(Search.Path)
	}
	return f.Link(link.Cluster(f.Cluster.Name) + Search.Path)
}

// refresh is how often the script reloads the page. Zero means never.
func (f Frame) refresh() time.Duration {
	const shortest, longest = 2 * time.Second, 30 * time.Second
	switch {
	case f.NoRefresh, f.Mistake != nil:
		return 0
	case f.Past:
		return longest
	case f.Cluster == nil:
		return longest / 3
	case f.Cluster.At.IsZero():
		return shortest
	}
	return min(max(f.Cluster.Interval, shortest), longest)
}
