package web

import (
	"net/http"

	"github.com/rackpulse/rackpulse/internal/link"
	"github.com/rackpulse/rackpulse/web/internal/summary"
	"github.com/rackpulse/rackpulse/web/internal/ui"
	"github.com/rackpulse/rackpulse/web/internal/view"
)

func (s *server) home(w http.ResponseWriter, req *http.Request) {
	clusters := s.Present.Clusters()
	if len(clusters) == 1 {
		redirect(w, req, link.Cluster(clusters[0].Name), http.StatusFound)
		return
	}
	s.page(func(r *request) (ui.Page, error) {
		summaries := summary.AllClusters(clusters, r.Now)
		return ui.Page{Answer: summary.Clusters(summaries), Body: view.ClustersPage(r.Scope, summaries)}, nil
	})(w, req)
}
