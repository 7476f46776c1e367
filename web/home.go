package web

import (
	"net/http"

	"github.com/rackpulse/rackpulse/internal/link"
	"github.com/rackpulse/rackpulse/web/internal/answer"
	"github.com/rackpulse/rackpulse/web/internal/ui"
	"github.com/rackpulse/rackpulse/web/internal/view"
)

func (s *server) home(w http.ResponseWriter, req *http.Request) {
	clusters := s.Present.Clusters()
	if len(clusters) == 1 {
		http.Redirect(w, req, link.Cluster(clusters[0].Name), http.StatusFound)
		return
	}
	s.page(func(r *request) (ui.Page, error) {
		return ui.Page{Answer: answer.Clusters(clusters, r.Now), Body: view.ClustersPage(clusters, r.Now)}, nil
	})(w, req)
}
