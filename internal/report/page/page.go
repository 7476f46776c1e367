// Package page renders a report as one self-contained HTML file, which looks the same in the
// browser, on paper and as an attachment.
package page

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"slices"

	"github.com/a-h/templ"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/report"
)

// Limits on rows and name lengths. The first three keep the summary to one printed page.
const (
	summaryTeams, summaryActions, summaryNameLength = 7, 4, 60

	maxRows, maxNameLength = 15, 200
)

//go:embed page.css
var style string

// Policy is the Content-Security-Policy that allows the page's own style and nothing else.
var Policy = func() string {
	digest := sha256.Sum256([]byte(style))
	return "default-src 'none'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(digest[:]) + "'; img-src 'self'; base-uri 'none'; form-action 'none'"
}()

// Toolbar is what a served page adds on screen.
type Toolbar struct {
	Back      Link
	Revisions []Link
	Downloads []Link
	// Latest is the path of the revision that has replaced this one, if any.
	Latest string
	// Whole is the path of the report of all teams, on a team's own. Teams has the paths of the
	// teams' own reports, on the whole one.
	Whole string
	Teams map[report.Text]string
	Demo  bool
}

// teamPath returns the path of a team's own report, or "". t may be nil.
func (t *Toolbar) teamPath(team report.Text) string {
	if t == nil {
		return ""
	}
	return t.Teams[team]
}

// Link is shown as plain text if its Path is empty.
type Link struct{ Label, Path string }

// Render returns the page. tools may be nil.
func Render(r *report.Report, tools *Toolbar) ([]byte, error) {
	var out bytes.Buffer
	err := document(r, tools).Render(context.Background(), &out)
	return out.Bytes(), err
}

func styleSheet() templ.Component { return templ.Raw("<style>" + style + "</style>") }

// barWidth is a line's share of the total, as an SVG width.
func barWidth(r *report.Report, l *report.Line) string {
	if r.Total.Cost == 0 {
		return "0"
	}
	return fmt.Sprintf("%.1f%%", 100*float64(l.Cost)/float64(r.Total.Cost))
}

func crossed(l *report.Line) string {
	if l.Unsized {
		return "unknown"
	}
	return human.Bytes(float64(l.CrossZoneBytes))
}

func basis(l *report.Line) string {
	if l.Evidence == cluster.Unknown && !l.Unsized {
		return "partly unknown"
	}
	return l.Evidence.String()
}

func trendHeading(r *report.Report) string {
	if r.CoverageDiffers() {
		return "Change over equal time"
	}
	return "Change"
}

// sameAs returns the number of an earlier action with the same cause, steps and catch, or 0. Their
// snippets may differ.
func sameAs(actions []report.Action, i int) int {
	earlier := slices.IndexFunc(actions[:i], func(a report.Action) bool {
		return a.Problem == actions[i].Problem && a.Catch() == actions[i].Catch() &&
			slices.EqualFunc(a.Steps, actions[i].Steps, func(x, y report.Step) bool { return x.Text == y.Text })
	})
	if earlier < 0 {
		return 0
	}
	return number(actions, earlier)
}

// number is an action's rank, or its position in a report from before there was a plan.
func number(actions []report.Action, i int) int { return cmp.Or(actions[i].Rank, i+1) }

func first[T any](items []T, n int) []T { return items[:min(len(items), n)] }
