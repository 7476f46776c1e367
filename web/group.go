package web

import (
	"slices"

	"github.com/a-h/templ"

	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/web/internal/query"
	"github.com/rackpulse/rackpulse/web/internal/summary"
	"github.com/rackpulse/rackpulse/web/internal/ui"
	"github.com/rackpulse/rackpulse/web/internal/view"
)

// earlierFindings is how many ended findings a group's page lists.
const earlierFindings = 5

// groupMetrics are the metrics that a group's page draws.
var groupMetrics = []history.Metric{
	history.GroupSeverity, history.GroupLag, history.GroupBehind, history.GroupProduceRate, history.GroupConsumeRate,
	history.GroupPollGap, history.GroupHeartbeatAge, history.GroupMembers, history.MemberPollGap,
}

func (s *server) group(r *request) (ui.Page, error) {
	name, err := r.required("name")
	if err != nil {
		return ui.Page{}, err
	}
	g := r.Whole.Group(name)
	if g == nil {
		return s.pastGroup(r)
	}

	v := &view.Group{Group: g}
	v.Events, err = s.events(r, "changes", history.EventQuery{Group: name, Topics: topicsOf(g)}, query.Filter{})
	s.checkHistory(r, err)
	v.PastMembers, v.PastTotal = s.pastMembers(r, name, r.Window.Range)
	v.History = s.history(r, name, groupMetrics...)
	v.History.Events = s.chartEvents(r, name, r.Window.Range)
	v.History.SetLimits(g)
	v.History.NameMembers(g, v.PastMembers)
	v.Findings, _, err = s.Past.Findings(r.context(), history.FindingQuery{
		Cluster: r.Cluster.Name, Range: r.Window.Range, Group: name, EndedOnly: true, Page: history.Page{Limit: earlierFindings},
	})
	s.checkHistory(r, err)

	return ui.Page{
		Subject:  name,
		Answer:   summary.Group(g, r.Now),
		HasRange: true,
		Actions:  view.GroupActions(r.Scope, g),
		Body:     templ.Join(s.groupAlert(r, g), view.GroupPage(r.Scope, v)),
	}, nil
}

// topicsOf lists a group's topics. g may be nil.
func topicsOf(g *insight.Group) []string {
	if g == nil {
		return nil
	}
	var topics []string
	for _, p := range g.AllPartitions() {
		topics = append(topics, p.Topic)
	}
	return slices.Compact(topics)
}
