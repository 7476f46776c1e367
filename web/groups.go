package web

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/a-h/templ"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/web/internal/format"
	"github.com/rackpulse/rackpulse/web/internal/query"
	"github.com/rackpulse/rackpulse/web/internal/summary"
	"github.com/rackpulse/rackpulse/web/internal/ui"
	"github.com/rackpulse/rackpulse/web/internal/view"
)

func groups(r *request) (ui.Page, error) {
	rows, title, err := coordinatedGroups(r)
	if err != nil {
		return ui.Page{}, err
	}
	verdict, err := oneOf(r, "verdict", insight.Verdicts)
	if err != nil {
		return ui.Page{}, err
	}
	choices := verdictChoices(r, rows, verdict)

	spec := view.GroupSpec(r.Scope, "")
	if verdict != "" {
		rows = slices.DeleteFunc(rows, func(g *insight.Group) bool { return !hasVerdict(g, verdict) })
		spec.Foldable = nil
	}
	t := spec.ApplyTo(r.URL, rows)
	return ui.Page{
		Answer: groupsAnswer(r),
		Body:   templ.Join(ui.Choices("Verdict", choices), ui.Table(title, "Worst first. A search also finds members, hosts and pods.", t)),
	}, nil
}

// hasVerdict is false for a group that reads no topic, so that it is not listed as unknown.
func hasVerdict(g *insight.Group, verdict insight.Verdict) bool {
	return g.Verdict == verdict && g.Kind.Has(cluster.Offsets)
}

func groupsAnswer(r *request) summary.Answer {
	if r.Team != "" && len(r.Cluster.Groups) == 0 {
		return summary.NoneOfTeam(r.Team, "group")
	}
	return summary.Groups(r.Cluster)
}

// coordinatedGroups returns the groups of the coordinator that the URL names, or all
// groups if it names none, and a title for them.
func coordinatedGroups(r *request) ([]*insight.Group, string, error) {
	text := r.URL.Query().Get("coordinator")
	if text == "" {
		return groupsWhere(r.Cluster, func(*insight.Group) bool { return true }), "Groups", nil
	}
	id, err := strconv.ParseInt(text, 10, 32)
	if err != nil {
		return nil, "", &query.Error{Name: "coordinator", Value: text, Want: "a broker id"}
	}
	rows := groupsWhere(r.Cluster, func(g *insight.Group) bool { return g.Coordinator == cluster.Some(int32(id)) })
	return rows, fmt.Sprintf("Groups that broker %d coordinates", id), nil
}

func groupsWhere(c *insight.Cluster, keep func(*insight.Group) bool) []*insight.Group {
	var kept []*insight.Group
	for i := range c.Groups {
		if keep(&c.Groups[i]) {
			kept = append(kept, &c.Groups[i])
		}
	}
	return kept
}

func verdictChoices(r *request, rows []*insight.Group, chosen insight.Verdict) []ui.Choice {
	counts := map[insight.Verdict]int{}
	for _, g := range rows {
		if g.Kind.Has(cluster.Offsets) {
			counts[g.Verdict]++
		}
	}
	choice := func(label string, v insight.Verdict, count int) ui.Choice {
		return ui.Choice{Label: label, Count: count, Chosen: v == chosen, Link: query.With(r.URL, "verdict", string(v), "page", "")}
	}
	choices := []ui.Choice{choice("All", "", len(rows))}
	for _, v := range slices.Backward(insight.Verdicts) {
		if counts[v] > 0 || v == chosen {
			choices = append(choices, choice(format.Label(v), v, counts[v]))
		}
	}
	return choices
}

func coordinators(r *request) (ui.Page, error) {
	note := "A coordinator is the broker that receives a group's heartbeats and commits."
	if r.Team != "" {
		note += " This table and the headline count the groups of all teams."
	}
	body := ui.Table("Load on each coordinator", note, view.CoordinatorTable(r.Scope))

	rows := groupsWhere(r.Cluster, func(g *insight.Group) bool { return g.Severity.NeedsAttention() })
	if len(rows) > 0 {
		body = templ.Join(body, ui.Table("Groups in trouble", "", view.TroubledGroupTable(r.Scope, rows)))
	}
	return ui.Page{Answer: summary.Coordinators(r.Whole), Body: body}, nil
}
