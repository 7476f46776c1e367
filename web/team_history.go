package web

import (
	"cmp"
	"slices"

	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/web/internal/view"
)

// teamStrips is how many of a team's groups, and of its topics, its dashboard charts.
const teamStrips = 6

// teamHistory reads the lag of the team's worst groups and the traffic of its
// busiest topics, each keyed by name. The store has no series for a team, whose
// patterns may change, and the cluster's own would not be the team's.
func (s *server) teamHistory(r *request) view.History {
	h := view.History{Range: r.Window.Range}
	add := func(name string, metric history.Metric) {
		for _, series := range s.history(r, name, metric).Series {
			series.Key = name
			h.Series = append(h.Series, series)
		}
	}

	groups := groupsWhere(r.Cluster, func(g *insight.Group) bool { return g.Consumes })
	slices.SortStableFunc(groups, func(a, b *insight.Group) int {
		return cmp.Or(cmp.Compare(b.Severity, a.Severity), cmp.Compare(b.Records.Value, a.Records.Value))
	})
	for _, g := range groups[:min(len(groups), teamStrips)] {
		add(g.Name, history.GroupLag)
	}

	topics := slices.DeleteFunc(slices.Clone(r.Cluster.Topics), func(t insight.Topic) bool { return t.Internal })
	slices.SortStableFunc(topics, func(a, b insight.Topic) int { return cmp.Compare(b.RecordsPerSecond.Value, a.RecordsPerSecond.Value) })
	for i := range min(len(topics), teamStrips) {
		add(topics[i].Name, history.TopicProduceRate)
	}
	return h
}
