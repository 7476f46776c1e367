package web

import (
	"slices"

	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/web/internal/query"
	"github.com/rackpulse/rackpulse/web/internal/summary"
)

// nextSteps returns what is left of the setup, during the first week of a cluster's history.
// After that, a step that has not been taken is probably not wanted.
func (s *server) nextSteps(r *request) []summary.NextStep {
	steps := summary.NextSteps(r.Whole, s.Price.For(r.Whole))
	if len(steps) == 0 || r.Team != "" {
		return nil
	}
	weekAgo := r.Now.Add(-query.LastWeek.Length)
	earlier, err := s.Past.Series(r.context(), history.SeriesQuery{
		Cluster: r.Cluster.Name, Metrics: []history.Metric{history.ClusterLag, history.ClusterProduceRate},
		Range: history.Range{From: weekAgo.Add(-query.LastWeek.Length), To: weekAgo}, MaxPoints: 1,
	})
	isOld := func(s history.Series) bool { return len(s.Points) > 0 && s.Points[0].At.Before(weekAgo) }
	if !s.checkHistory(r, err) || slices.ContainsFunc(earlier, isOld) {
		return nil
	}
	return steps
}
