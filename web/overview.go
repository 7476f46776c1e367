package web

import (
	"net/http"
	"net/url"
	"slices"

	"github.com/a-h/templ"

	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/link"
	"github.com/rackpulse/rackpulse/web/internal/query"
	"github.com/rackpulse/rackpulse/web/internal/summary"
	"github.com/rackpulse/rackpulse/web/internal/ui"
	"github.com/rackpulse/rackpulse/web/internal/view"
)

func (s *server) home(w http.ResponseWriter, req *http.Request) {
	clusters := s.Present.Clusters()
	if len(clusters) == 1 {
		overview := url.URL{Path: link.Cluster(clusters[0].Name), RawQuery: req.URL.RawQuery}
		redirect(w, req, overview.String(), http.StatusFound)
		return
	}
	s.page(func(r *request) (ui.Page, error) {
		summaries := summary.AllClusters(clusters, r.Now)
		return ui.Page{Answer: summary.Clusters(summaries), Body: view.ClustersPage(r.Scope, summaries)}, nil
	})(w, req)
}

func (s *server) overview(r *request) (ui.Page, error) {
	answer, steps := groupsAnswer(r), s.nextSteps(r)
	var charts view.History
	if r.Team == "" {
		charts = s.history(r, "", history.ClusterLag, history.ClusterProduceRate)
	} else {
		charts = s.teamHistory(r)
		if len(r.Cluster.Groups) > 0 {
			answer.Text = r.Team + ": " + answer.Text
		}
	}

	costs, err := s.overviewCosts(r)
	body := []templ.Component{view.NextSteps(r.Scope, steps), view.OverviewPage(r.Scope, costs, charts)}
	if len(r.Cluster.Findings) > 0 { // trouble comes before setup
		slices.Reverse(body)
	}
	return ui.Page{Answer: answer, HasRange: true, Body: templ.Join(view.ActiveSilences(r.Scope), templ.Join(body...))}, err
}

// overviewCosts uses the cost page's default range unless one was chosen, so that the two agree.
// The costs are nil if they cannot be read.
func (s *server) overviewCosts(r *request) (*summary.Costs, error) {
	window, err := query.ParseWindow(r.URL.Query(), r.Now, costRange)
	if err != nil {
		return nil, err
	}
	billed, err := s.billing(r, window.Range)
	if !s.checkHistory(r, err) {
		return nil, nil
	}
	costs := &summary.Costs{Bill: *billed.Bill(r.Team)}
	if window.Chosen != "" {
		costs.RangeNote = summary.WidenedRange(window.Range, costs.Range)
	}
	return costs, nil
}
