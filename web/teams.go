package web

import (
	"cmp"
	"slices"
	"sync"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/web/internal/summary"
	"github.com/rackpulse/rackpulse/web/internal/ui"
	"github.com/rackpulse/rackpulse/web/internal/view"
)

func teams(r *request) (ui.Page, error) {
	summaries := summary.AllTeams(r.Whole)
	page := ui.Page{Answer: summary.Teams(summaries)}
	if len(summaries) > 0 {
		page.Body = ui.Table("Teams", "Worst first. Choose a team to open its dashboard. Anything that belongs to no team is listed as unattributed.", view.TeamTable(r.Scope, summaries))
	}
	return page, nil
}

// teamChartRows is how many groups, and how many topics, a team's dashboard charts.
const teamChartRows = 6

// teamHistory reads the lag of the team's worst groups and the traffic of its busiest
// topics, keyed by name. The store has no series for a team, because a team's patterns
// may change.
func (s *server) teamHistory(r *request) view.History {
	var (
		lags, rates     []history.Series
		lagErr, rateErr error
		reading         sync.WaitGroup
	)
	reading.Go(func() { lags, lagErr = s.seriesOfEach(r, worstGroups(r.Cluster), history.GroupLag) })
	rates, rateErr = s.seriesOfEach(r, busiestTopics(r.Cluster), history.TopicProduceRate)
	reading.Wait()
	s.checkHistory(r, cmp.Or(lagErr, rateErr))
	return view.NewHistory(r.Window, append(lags, rates...))
}

func (s *server) seriesOfEach(r *request, subjects []string, metrics ...history.Metric) (all []history.Series, err error) {
	for _, name := range subjects {
		found, err := s.series(r, name, metrics...)
		if err != nil {
			return all, err
		}
		for _, series := range found {
			series.Key = name
			all = append(all, series)
		}
	}
	return all, nil
}

func worstGroups(c *insight.Cluster) (names []string) {
	groups := groupsWhere(c, func(g *insight.Group) bool { return g.Kind.Has(cluster.Offsets) })
	slices.SortStableFunc(groups, func(a, b *insight.Group) int {
		return cmp.Or(cmp.Compare(b.Severity, a.Severity), cmp.Compare(b.Records.Value, a.Records.Value))
	})
	for _, g := range groups[:min(len(groups), teamChartRows)] {
		names = append(names, g.Name)
	}
	return names
}

func busiestTopics(c *insight.Cluster) (names []string) {
	var topics []*insight.Topic
	for i := range c.Topics {
		if !c.Topics[i].Internal {
			topics = append(topics, &c.Topics[i])
		}
	}
	slices.SortStableFunc(topics, func(a, b *insight.Topic) int { return cmp.Compare(b.RecordsPerSecond.Value, a.RecordsPerSecond.Value) })
	for _, t := range topics[:min(len(topics), teamChartRows)] {
		names = append(names, t.Name)
	}
	return names
}
